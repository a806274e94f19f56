//! Ranges for the calls of cuBLAS and cuDNN.
//!
//! Exporting their functions would need a list of them, would fool programs that look for them, and
//! would mix up two versions in one process. So the loader binds each call as it always does, and
//! we then put a thunk in the caller's slot.

#[cfg(target_arch = "x86_64")]
mod thunks;

#[cfg(not(target_arch = "x86_64"))]
mod thunks {
    pub fn divert(
        _: &crate::objects::Object<'_>,
        _: crate::objects::Slot,
        _: super::Kind,
        _: &[u8],
    ) {
        wakeline_probe::warn("calls of cuBLAS and cuDNN are traced on x86-64 only");
    }
}

use std::collections::BTreeSet;
use std::sync::Mutex;

use wakeline_probe::{Kind, lock, traces, unobserved};

use crate::objects::{self, file_name};

/// Each is a name for `--trace`, and begins the names of its functions and, after `lib`, its files.
const LIBRARIES: [(&str, Kind); 2] = [("cublas", Kind::Cublas), ("cudnn", Kind::Cudnn)];

/// How many objects had been unloaded, and the addresses of those that were searched since.
static SEARCHED: Mutex<(u64, BTreeSet<usize>)> = Mutex::new((0, BTreeSet::new()));

/// The start-up code of every program and library calls this if it exists, once the object is
/// relocated and before its constructors. Wrapping `dlopen` instead would change where it searches.
#[unsafe(no_mangle)]
extern "C" fn __gmon_start__() {
    let traced = LIBRARIES.map(|library| traces(library.0).then_some(library));
    if traced.iter().all(Option::is_none) {
        return;
    }
    unobserved(|| {
        objects::each(|object| {
            let (unloaded, searched) = &mut *lock(&SEARCHED);
            if std::mem::replace(unloaded, object.0.dlpi_subs) != *unloaded {
                searched.clear();
            }
            if !searched.insert(object.0.dlpi_phdr as usize) {
                return;
            }
            let own = file_name(object.path()).strip_prefix("lib").unwrap_or_default();
            object.imports(|name, slot| {
                // What the parts of one library ask of each other is no call of the program's.
                for (prefix, kind) in
                    traced.iter().flatten().filter(|(prefix, _)| !own.starts_with(prefix))
                {
                    let rest = name.strip_prefix(prefix.as_bytes()).unwrap_or_default();
                    if rest.first().is_some_and(u8::is_ascii_uppercase) {
                        thunks::divert(&object, slot, *kind, name);
                    }
                }
            });
        });
    });
}
