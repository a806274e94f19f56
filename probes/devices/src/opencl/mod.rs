//! OpenCL, as a layer between the loader and the vendor's library.
//!
//! All of OpenCL's arguments are integers or pointers, so one wrapper of the greatest number of
//! words serves for every function. What lies past a function's own arguments is never used.

mod abi;
mod queues;
mod work;

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use abi::Role::{self, *};
use abi::Size::*;
use abi::Work::{Copy, Fill, Kernel, Task};
use abi::{INVALID_VALUE, LAYER_VERSION, VERSION_100};
use wakeline_probe::{Name, is_on, keeping_errno, name, traces, warn};

use crate::calls;

type Arguments = [usize; 14];

/// The table of the next layer, or of the loader.
static NEXT: OnceLock<Vec<usize>> = OnceLock::new();
/// CUDA and HIP count from 1, and a process may use both.
static CORRELATION: AtomicU32 = AtomicU32::new(1 << 31);

macro_rules! words {
    ($($word:ident)*) => {
        type Function = unsafe extern "C-unwind" fn($($word: usize),*) -> usize;

        /// # Safety
        /// The arguments suit the function, which the table has.
        unsafe fn forward(place: usize, [$($word),*]: Arguments) -> usize {
            // SAFETY: the caller's promise.
            unsafe { std::mem::transmute::<usize, Function>(NEXT.wait()[place])($($word),*) }
        }

        unsafe extern "C-unwind" fn wrapper<const PLACE: usize>($($word: usize),*) -> usize {
            let (name, role) = describe(PLACE);
            // SAFETY: the program's arguments.
            unsafe { wrap(PLACE, name, role, [$($word),*]) }
        }
    };
}
words!(a b c d e f g h i j k l m n);

macro_rules! table {
    ($($place:literal $name:ident $role:expr;)*) => {
        const WRAPPERS: &[(usize, Function)] = &[$(($place, wrapper::<$place>),)*];

        #[inline(always)]
        fn describe(place: usize) -> (Name, Role) {
            match place {
                $($place => (name!(stringify!($name)), $role),)*
                _ => (Name::EMPTY, Makes),
            }
        }
    };
}
abi::opencl_functions!(table);

#[unsafe(no_mangle)]
extern "C" fn clGetLayerInfo(
    what: u32,
    room: usize,
    value: Option<&mut u32>,
    size: Option<&mut usize>,
) -> i32 {
    if what as usize != LAYER_VERSION || (value.is_some() && room < size_of::<u32>()) {
        return INVALID_VALUE;
    }
    value.into_iter().for_each(|value| *value = VERSION_100);
    size.into_iter().for_each(|size| *size = size_of::<u32>());
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn clInitLayer(
    count: u32,
    next: *const usize,
    own_count: &mut u32,
    own: &mut *const usize,
) -> i32 {
    if !traces("opencl") || (count as usize) <= abi::clFinish {
        return INVALID_VALUE;
    }
    // SAFETY: the loader's table.
    let mut table = unsafe { std::slice::from_raw_parts(next, count as usize) }.to_vec();
    if NEXT.set(table.clone()).is_err() {
        warn("a process has two OpenCL loaders, and only calls through the first are traced");
        return INVALID_VALUE;
    }
    for &(place, wrapper) in WRAPPERS {
        table
            .get_mut(place)
            .filter(|function| **function != 0)
            .into_iter()
            .for_each(|function| *function = wrapper as usize);
    }
    (*own_count, *own) = (count, table.leak().as_ptr());
    0
}

#[inline(never)]
unsafe fn wrap(place: usize, name: Name, role: Role, arguments: Arguments) -> usize {
    let correlation = CORRELATION.fetch_add(1, Relaxed);
    let call = calls::enter(name, correlation, false);
    // SAFETY: each role has the arguments that it reads.
    let result = unsafe {
        match role {
            MakesQueue | MakesQueueFromList => queues::make(place, arguments),
            DescribesQueue => queues::describe(arguments),
            Starts(event, what) if is_on() => {
                work::start(place, arguments, (event, what), correlation)
            }
            _ => forward(place, arguments),
        }
    };
    let has_status = !matches!(role, Makes | MakesQueue | MakesQueueFromList);
    call.leave(&[correlation.into(), has_status.then_some(result as i32).into()]);
    if matches!(role, Waits | Starts(..)) {
        keeping_errno(work::collect);
    }
    result
}

/// One of the `clGet...Info` functions, for a value of a fixed size.
fn ask<T: Default>(place: usize, object: usize, what: usize) -> Option<T> {
    let mut value = T::default();
    ask_into(place, object, what, (size_of::<T>(), &raw mut value as usize))?;
    Some(value)
}

fn ask_text(place: usize, object: usize, what: usize) -> Option<Vec<u8>> {
    let mut text = vec![0; ask_into(place, object, what, (0, 0))?];
    ask_into(place, object, what, (text.len(), text.as_mut_ptr() as usize))?;
    text.pop();
    Some(text)
}

/// Gives the value's size.
fn ask_into(
    place: usize,
    object: usize,
    what: usize,
    (room, address): (usize, usize),
) -> Option<usize> {
    let (mut arguments, mut size) = ([0; _], 0usize);
    arguments[..5].copy_from_slice(&[object, what, room, address, &raw mut size as usize]);
    // SAFETY: the object is alive, and there is that much room at the address.
    (unsafe { forward(place, arguments) } as i32 == 0).then_some(size)
}
