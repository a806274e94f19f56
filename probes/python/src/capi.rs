//! The few parts of CPython's C API that we use. They are the same from 3.10 on.

use std::ffi::{CStr, c_char, c_int, c_void};

pub type Object = *mut c_void;
pub type Method = unsafe extern "C-unwind" fn(Object, *const Object, isize) -> Object;
pub type Profiler = unsafe extern "C-unwind" fn(Object, Object, c_int, Object) -> c_int;

// At its exit, Python ends a thread that wants its lock by unwinding it.
unsafe extern "C-unwind" {
    pub static _Py_NoneStruct: c_void;
    pub static PyExc_RecursionError: Object;
    pub fn PyModule_Create2(definition: *mut ModuleDefinition, version: c_int) -> Object;
    pub fn Py_IncRef(object: Object);
    pub fn Py_DecRef(object: Object);
    pub fn PyErr_Clear();
    pub fn PyErr_BadArgument() -> c_int;
    pub fn PyErr_ExceptionMatches(class: Object) -> c_int;
    pub fn PyErr_Occurred() -> Object;
    pub fn PyLong_FromLongLong(number: i64) -> Object;
    pub fn PyLong_AsLongLong(object: Object) -> i64;
    pub fn PyUnicode_AsUTF8AndSize(object: Object, len: &mut isize) -> *const u8;
    pub fn PyUnicode_DecodeFSDefaultAndSize(text: *const u8, len: isize) -> Object;
    pub fn PyObject_CallFunctionObjArgs(function: Object, ...) -> Object;
    pub fn PyFrame_GetCode(frame: Object) -> Object;
    pub fn PyEval_SetProfile(profiler: Option<Profiler>, object: Object);
}

#[repr(C)]
pub struct MethodDefinition {
    name: *const c_char,
    method: Option<Method>,
    flags: c_int,
    about: usize,
}

impl MethodDefinition {
    pub const END: Self = Self { name: std::ptr::null(), method: None, flags: 0, about: 0 };

    pub const fn new(name: &'static CStr, method: Method) -> Self {
        const FASTCALL: c_int = 0x80;
        Self { name: name.as_ptr(), method: Some(method), flags: FASTCALL, about: 0 }
    }
}

#[repr(C)]
pub struct ModuleDefinition {
    pub references: isize,
    pub base: [usize; 4],
    pub name: *const c_char,
    pub about: usize,
    pub size: isize,
    pub methods: *const MethodDefinition,
    pub rest: [usize; 4],
}

pub fn is_none(object: Object) -> bool {
    std::ptr::eq(object, &raw const _Py_NoneStruct)
}

/// A new reference.
pub unsafe fn shared(object: Object) -> Object {
    // SAFETY: the caller's object.
    unsafe { Py_IncRef(object) };
    object
}

pub unsafe fn none() -> Object {
    // SAFETY: it is an object.
    unsafe { shared((&raw const _Py_NoneStruct).cast_mut()) }
}

/// `None` leaves an exception set.
pub unsafe fn text<'a>(object: Object) -> Option<&'a [u8]> {
    let mut len = 0;
    // SAFETY: the caller's object, which keeps these bytes.
    unsafe {
        let bytes = PyUnicode_AsUTF8AndSize(object, &mut len);
        (!bytes.is_null()).then(|| std::slice::from_raw_parts(bytes, len as usize))
    }
}

/// As above.
pub unsafe fn integer(object: Object) -> Option<i64> {
    // SAFETY: the caller's object.
    unsafe {
        Some(PyLong_AsLongLong(object)).filter(|&number| number != -1 || PyErr_Occurred().is_null())
    }
}
