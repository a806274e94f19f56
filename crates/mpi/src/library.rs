//! The dozen functions of MPI that are used, and what differs between its binary interfaces.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use wakeline_model::text::one_line;
use wakeline_model::{Error, Result};

/// A pointer in Open MPI, and an `int` in MPICH. On a little-endian machine either is passed in
/// the same register, and stored in the same first bytes.
type Handle = usize;
const _: () = assert!(cfg!(target_endian = "little"));

/// Larger than either's.
#[derive(Default)]
#[repr(C, align(8))]
struct Status([c_int; 16]);

const ANY_TAG: c_int = -1;
const THREAD_FUNNELED: c_int = 1;

struct Abi {
    world: Handle,
    byte: Handle,
    errors_return: Handle,
    any_source: c_int,
    /// Where a status has its source. The tag follows it.
    source_at: usize,
}

const MPICH: Abi = Abi {
    world: 0x4400_0000,
    byte: 0x4c00_010d,
    errors_return: 0x5400_0001,
    any_source: -2,
    source_at: 2,
};

macro_rules! functions {
    ($($field:ident $name:literal ($($argument:ty),*);)*) => {
        struct Functions {
            $($field: unsafe extern "C" fn($($argument),*) -> c_int,)*
        }

        impl Functions {
            fn find(symbol: impl Fn(&CStr) -> Result<*mut c_void, String>) -> Result<Self, String> {
                // SAFETY: these are the signatures that the MPI standard gives them.
                Ok(unsafe { Self { $($field: std::mem::transmute::<
                    *mut c_void,
                    unsafe extern "C" fn($($argument),*) -> c_int,
                >(symbol($name)?),)* } })
            }
        }
    };
}

functions! {
    version c"MPI_Get_library_version" (*mut u8, *mut c_int);
    init c"MPI_Init_thread" (*mut c_void, *mut c_void, c_int, *mut c_int);
    set_handler c"MPI_Comm_set_errhandler" (Handle, Handle);
    describe c"MPI_Error_string" (c_int, *mut u8, *mut c_int);
    rank c"MPI_Comm_rank" (Handle, *mut c_int);
    size c"MPI_Comm_size" (Handle, *mut c_int);
    send c"MPI_Issend" (*const u8, c_int, Handle, c_int, c_int, Handle, *mut Handle);
    probe c"MPI_Iprobe" (c_int, c_int, Handle, *mut c_int, *mut Status);
    count c"MPI_Get_count" (*const Status, Handle, *mut c_int);
    receive c"MPI_Irecv" (*mut u8, c_int, Handle, c_int, c_int, Handle, *mut Handle);
    barrier c"MPI_Ibarrier" (Handle, *mut Handle);
    test c"MPI_Test" (*mut Handle, *mut c_int, *mut Status);
    abort c"MPI_Abort" (Handle, c_int);
    finalize c"MPI_Finalize" ();
}

pub struct Library {
    call: Functions,
    abi: Abi,
    /// The first words of what it says about itself.
    pub version: String,
}

/// An operation that has begun. If it is dropped unfinished, its buffer is leaked, as MPI may
/// still use that.
pub struct Request {
    handle: Handle,
    pub peer: usize,
    pub tag: c_int,
    buffer: Option<Vec<u8>>,
}

impl Drop for Request {
    fn drop(&mut self) {
        std::mem::forget(self.buffer.take());
    }
}

/// Above `MPI_MAX_LIBRARY_VERSION_STRING` and `MPI_MAX_ERROR_STRING` of either.
const TEXT_BYTES: usize = 1 << 16;

fn text(fill: impl FnOnce(*mut u8, *mut c_int) -> c_int) -> String {
    let mut bytes = vec![0; TEXT_BYTES];
    fill(bytes.as_mut_ptr(), &mut 0);
    CStr::from_bytes_until_nul(&bytes).unwrap_or_default().to_string_lossy().into_owned()
}

impl Library {
    /// It is never closed.
    pub fn load(path: &Path) -> Result<Self, String> {
        let path = CString::new(path.as_os_str().as_bytes()).map_err(|error| error.to_string())?;
        // SAFETY: `path` is a C string. It is global, as Open MPI's plug-ins need its symbols.
        let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) };
        if library.is_null() {
            // SAFETY: after a failure it gives this thread a C string.
            return Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into_owned());
        }
        let symbol = |name: &CStr| {
            // SAFETY: the library is open, and the name is a C string.
            let address = unsafe { libc::dlsym(library, name.as_ptr()) };
            if address.is_null() {
                Err(format!("it has no {}", name.to_string_lossy()))
            } else {
                Ok(address)
            }
        };
        let call = Functions::find(symbol)?;
        // SAFETY: the buffer is large enough, and this may be called before `MPI_Init`.
        let version = text(|bytes, len| unsafe { (call.version)(bytes, len) });
        let first = version.split([',', '\n']).next().unwrap_or_default();
        let first = one_line(&first.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned();
        let relatives = ["MPICH", "MVAPICH", "Intel(R) MPI", "ParaStation MPI"];
        let abi = match symbol(c"ompi_mpi_comm_world") {
            Ok(world) => Abi {
                world: world as Handle,
                byte: symbol(c"ompi_mpi_byte")? as Handle,
                errors_return: symbol(c"ompi_mpi_errors_return")? as Handle,
                any_source: -1,
                source_at: 0,
            },
            Err(_) if has_standard_abi(symbol(c"MPI_Abi_get_version").ok()) => {
                return Err("it has the standard ABI; name the library's own libmpi".into());
            }
            Err(_) if relatives.iter().any(|name| version.contains(name)) => MPICH,
            Err(_) => return Err(format!("{first} is neither Open MPI nor a relative of MPICH")),
        };
        Ok(Self { call, abi, version: first })
    }

    fn check(&self, code: c_int) -> Result<()> {
        if code == 0 {
            return Ok(());
        }
        // SAFETY: the buffer is large enough.
        let said = text(|bytes, len| unsafe { (self.call.describe)(code, bytes, len) });
        Err(Error::request(
            format!("MPI has failed: {}", one_line(said.lines().last().unwrap_or_default())),
            "see whether a process was killed or a node has failed, and run again",
        ))
    }

    /// Gives this process's rank, and their number. All other calls come after this one, and from
    /// the same thread.
    pub fn start(&self) -> Result<(usize, usize)> {
        let (Abi { world, errors_return, .. }, mut rank, mut size) = (&self.abi, 0, 0);
        // SAFETY: the standard allows null for the arguments of `main`.
        unsafe {
            self.check((self.call.init)(null_mut(), null_mut(), THREAD_FUNNELED, &mut 0))?;
            self.check((self.call.set_handler)(*world, *errors_return))?;
            self.check((self.call.rank)(*world, &mut rank))?;
            self.check((self.call.size)(*world, &mut size))?;
        }
        Ok((rank as usize, size as usize))
    }

    /// It finishes only once its receiver has asked for it.
    pub fn send(&self, peer: usize, tag: c_int, bytes: Vec<u8>) -> Result<Request> {
        let (Abi { world, byte, .. }, start) = (&self.abi, bytes.as_ptr());
        let len = bytes.len().try_into().expect("long letters are cut");
        let mut request = Request { handle: 0, peer, tag, buffer: Some(bytes) };
        // SAFETY: the request keeps the bytes where they are until it has finished.
        let code = unsafe {
            (self.call.send)(start, len, *byte, peer as c_int, tag, *world, &mut request.handle)
        };
        self.check(code).map(|()| request)
    }

    /// Begins to receive a message, if any has been announced.
    pub fn receive(&self) -> Result<Option<Request>> {
        let Abi { world, byte, any_source, source_at, .. } = self.abi;
        let (mut is_there, mut status, mut len) = (0, Status::default(), 0);
        // SAFETY: it writes to these two alone.
        self.check(unsafe {
            (self.call.probe)(any_source, ANY_TAG, world, &mut is_there, &mut status)
        })?;
        if is_there == 0 {
            return Ok(None);
        }
        // SAFETY: the status has been filled.
        self.check(unsafe { (self.call.count)(&status, byte, &mut len) })?;
        let (peer, tag, mut bytes) =
            (status.0[source_at], status.0[source_at + 1], vec![0; len as usize]);
        let start = bytes.as_mut_ptr();
        let mut request = Request { handle: 0, peer: peer as usize, tag, buffer: Some(bytes) };
        // SAFETY: as for a send, and there is room for `len` bytes.
        let code =
            unsafe { (self.call.receive)(start, len, byte, peer, tag, world, &mut request.handle) };
        self.check(code).map(|()| Some(request))
    }

    pub fn barrier(&self) -> Result<Request> {
        let mut request = Request { handle: 0, peer: 0, tag: 0, buffer: Some(Vec::new()) };
        // SAFETY: it writes the handle alone.
        self.check(unsafe { (self.call.barrier)(self.abi.world, &mut request.handle) })
            .map(|()| request)
    }

    /// Gives a request's buffer once it has finished.
    pub fn test(&self, request: &mut Request) -> Result<Option<Vec<u8>>> {
        let mut is_done = 0;
        // SAFETY: the handle is a request's, or the null request that an earlier test left.
        self.check(unsafe {
            (self.call.test)(&mut request.handle, &mut is_done, &mut Status::default())
        })?;
        Ok(request.buffer.take_if(|_| is_done != 0))
    }

    pub fn finish(self) {
        // SAFETY: no call can follow.
        unsafe { (self.call.finalize)() };
    }

    pub fn abort(self, status: u8) {
        // SAFETY: no call can follow.
        unsafe { (self.call.abort)(self.abi.world, status.into()) };
    }
}

/// MPI 5's libraries have this function, and give a negative version under their own ABI.
fn has_standard_abi(function: Option<*mut c_void>) -> bool {
    type Version = unsafe extern "C" fn(*mut c_int, *mut c_int) -> c_int;
    let mut major = -1;
    // SAFETY: that is its signature, and it may be called at any time.
    function
        .map(|it| unsafe { std::mem::transmute::<*mut c_void, Version>(it)(&mut major, &mut 0) });
    major > 0
}
