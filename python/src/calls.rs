//! Long calls: they leave the interpreter free, end on Ctrl-C, and fail with the package's errors.

use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use wakeline::{Cancel, ErrorKind};

pyo3::import_exception!(wakeline._errors, InputError);
pyo3::import_exception!(wakeline._errors, RequestError);
pyo3::import_exception!(wakeline._errors, StorageError);
pyo3::import_exception!(wakeline._errors, UsageError);

const SIGNAL_CHECKS: Duration = Duration::from_millis(20);
/// That of the command's main thread, for which the limits on nesting are made.
const STACK_BYTES: usize = 8 << 20;

pub fn exception(error: wakeline::Error) -> PyErr {
    let paths: Vec<_> = error.paths().into_iter().map(PathBuf::from).collect();
    let arguments = (error.to_string(), paths);
    match error.kind() {
        ErrorKind::Input => InputError::new_err(arguments),
        ErrorKind::Storage => StorageError::new_err(arguments),
        ErrorKind::Usage => UsageError::new_err(arguments),
        _ => RequestError::new_err(arguments),
    }
}

pub fn refusal(argument: &str, value: &str, remedy: &str) -> PyErr {
    UsageError::new_err(format!("{argument} cannot be {value:?}\nhelp: {remedy}"))
}

/// Python runs its signal handlers only on its main thread, and only when asked. So `work` gets a
/// thread of its own, and the caller's keeps asking.
pub fn interruptible<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce(Cancel) -> wakeline::Result<T> + Send + 'static,
) -> PyResult<T> {
    let (cancel, (sender, mut receiver)) = (Cancel::new(), mpsc::channel());
    let (own, builder) = (cancel.clone(), std::thread::Builder::new().stack_size(STACK_BYTES));
    let worker = builder.name("wakeline".into()).spawn(move || _ = sender.send(work(own)))?;
    let mut raised = None;
    loop {
        let waiting = &mut receiver;
        match py.detach(move || waiting.recv_timeout(SIGNAL_CHECKS)) {
            Ok(outcome) => return raised.map_or_else(|| outcome.map_err(exception), Err),
            Err(RecvTimeoutError::Disconnected) => {
                std::panic::resume_unwind(worker.join().expect_err("only a panic sends nothing"))
            }
            Err(RecvTimeoutError::Timeout) => {}
        }
        if let Err(error) = py.check_signals() {
            // The first waits until the scratch files are gone. A second leaves the work behind,
            // as it may hang on a file system.
            if raised.is_some() {
                return Err(error);
            }
            cancel.cancel();
            raised = Some(error);
        }
    }
}
