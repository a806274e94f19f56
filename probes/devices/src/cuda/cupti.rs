//! The functions of CUPTI and of the driver.

use std::ffi::{c_char, c_int};
use std::path::Path;

use super::abi::{Callback, Record};
use crate::support::{Library, text};

pub type OnCall = extern "C" fn(usize, u32, u32, Callback);
pub type OnRequest = extern "C" fn(&mut *mut u8, &mut usize, &mut usize);
pub type OnBuffer = extern "C" fn(usize, u32, *mut u8, usize, usize);
pub type Clock = extern "C" fn() -> u64;

functions! {
    struct Cupti {
        version = "cuptiGetVersion"(&mut u32);
        result_name = "cuptiGetResultString"(u32, &mut *const c_char);
        callback_name = "cuptiGetCallbackName"(u32, u32, &mut *const c_char);
        subscribe = "cuptiSubscribe"(*mut usize, Option<OnCall>, usize);
        enable_domain = "cuptiEnableDomain"(u32, usize, u32);
        enable_callback = "cuptiEnableCallback"(u32, usize, u32, u32);
        set_clock = "cuptiActivityRegisterTimestampCallback"(Option<Clock>);
        set_buffers = "cuptiActivityRegisterCallbacks"(Option<OnRequest>, Option<OnBuffer>);
        enable = "cuptiActivityEnable"(u32);
        disable = "cuptiActivityDisable"(u32);
        // Each is a scope, a counter, a device, and 1 to enable it.
        configure_unified = "cuptiActivityConfigureUnifiedMemoryCounter"(*mut [u32; 4], u32);
        flush = "cuptiActivityFlushAll"(u32);
        next_record = "cuptiActivityGetNextRecord"(*mut u8, usize, &mut Record);
        dropped = "cuptiActivityGetNumDroppedRecords"(usize, u32, &mut usize);
    }
}

impl Cupti {
    /// Gives the name of an error.
    pub fn check(&self, result: u32) -> Result<(), String> {
        if result == 0 {
            return Ok(());
        }
        let mut name = std::ptr::null();
        // SAFETY: it gives a constant string, or leaves the null.
        let name = unsafe {
            (self.result_name)(result, &mut name);
            text(name)
        };
        Err(if name.is_empty() {
            format!("error {result}")
        } else {
            String::from_utf8_lossy(name).into()
        })
    }
}

functions! {
    struct Driver {
        version = "cuDriverGetVersion"(&mut c_int);
        count = "cuDeviceGetCount"(&mut c_int);
        device = "cuDeviceGet"(&mut c_int, c_int);
        name = "cuDeviceGetName"(*mut u8, c_int, c_int);
        bus = "cuDeviceGetPCIBusId"(*mut u8, c_int, c_int);
        uuid = "cuDeviceGetUuid_v2"(&mut [u8; 16], c_int);
    }
}

impl Driver {
    pub fn held() -> Option<Self> {
        Self::find(Library::held(Path::new("libcuda.so.1"))?).ok()
    }

    /// The newest CUDA that it supports, as major and minor. The driver need not have started.
    pub fn cuda(&self) -> Option<(u32, u32)> {
        let mut version = 0;
        // SAFETY: it fills in the number.
        let is_known = unsafe { (self.version)(&mut version) } == 0;
        is_known.then_some((version as u32 / 1000, version as u32 % 1000 / 10))
    }
}
