//! `_wakeline`, the extension module that the files in `site/` log through.

mod capi;
mod functions;
mod logging;

use capi::{MethodDefinition, ModuleDefinition, Object};

/// Gives a function of an array of objects the form of a method. `None` raises an exception.
macro_rules! methods {
    ($($name:literal $function:path,)*) => {
        [$(MethodDefinition::new($name, {
            unsafe extern "C-unwind" fn method(_: Object, arguments: *const Object, count: isize) -> Object {
                // SAFETY: Python passes so many objects, and holds its lock.
                unsafe {
                    let arguments = if count > 0 { std::slice::from_raw_parts(arguments, count as usize) } else { &[] };
                    $function(arguments).unwrap_or_else(|| {
                        capi::PyErr_Occurred().is_null().then(|| capi::PyErr_BadArgument());
                        std::ptr::null_mut()
                    })
                }
            }
            method
        }),)* MethodDefinition::END]
    };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn PyInit__wakeline() -> Object {
    const STABLE_ABI: i32 = 3;
    let methods = Box::leak(Box::new(methods![
        c"setting" logging::setting,
        c"now" logging::now,
        c"push" logging::push,
        c"pop" logging::pop,
        c"mark" logging::mark,
        c"define" logging::define,
        c"start" logging::start,
        c"end" logging::end,
        c"prepare" functions::prepare,
        c"profile" functions::profile,
        c"is_profiling" functions::is_profiling,
        c"enter" functions::enter::<true>,
        c"leave" functions::leave::<true>,
        c"throw" functions::enter::<false>,
        c"unwind" functions::leave::<false>,
    ]));
    let (name, methods) = (c"_wakeline".as_ptr(), methods.as_ptr());
    let definition = ModuleDefinition {
        references: 1,
        base: [0; 4],
        name,
        about: 0,
        size: -1,
        methods,
        rest: [0; 4],
    };
    // SAFETY: both are kept for ever.
    unsafe { capi::PyModule_Create2(Box::leak(Box::new(definition)), STABLE_ABI) }
}
