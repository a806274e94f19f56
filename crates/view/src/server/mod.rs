//! Listens, and keeps the threads behind the routes until it is told to stop.

mod connections;
mod guard;
mod page;
mod respond;

use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use wakeline_model::{Error, Result, Stop};

use crate::app::{App, Settings, Subject};
use crate::index::About;
use crate::{routes, studio};
pub use guard::Access;
use page::Page;

/// For a request to arrive, and for an idle connection.
const READ_TIME: Duration = Duration::from_secs(20);
/// After a failure, so long is left for a page to fetch the message.
const LAST_WORDS: Duration = Duration::from_secs(10);
const TICK: Duration = Duration::from_millis(50);

pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener),
}

impl Listener {
    fn try_clone(&self) -> std::io::Result<Self> {
        match self {
            Self::Tcp(listener) => listener.try_clone().map(Self::Tcp),
            Self::Unix(listener) => listener.try_clone().map(Self::Unix),
        }
    }
}

/// What the terminal is told.
pub enum Notice<'a> {
    Loaded {
        subject: &'a Subject,
        about: &'a About,
        events: u64,
        was_cached: bool,
        time: Duration,
        /// Its index, if that is in the cache.
        kept: Option<&'a Path>,
    },
    Warning(&'a str),
}

struct Site {
    app: App,
    access: Access,
    page: Page,
    /// Whether a page is open or on its way, and has not been told of a failure.
    owes_news: Mutex<bool>,
}

/// Returns when `stop` is set or the launcher wants another run shown, or with the error if the runs
/// cannot be loaded.
pub fn serve(
    (listener, access): (&Listener, Access),
    settings: Settings,
    (stop, expects_page): (&Stop, bool),
    tell: &(dyn Fn(Notice) + Sync),
) -> Result<()> {
    let app = App::new(settings, guard::random_text()?);
    let page = Page::new(access.is_embedded);
    let site = Arc::new(Site { app, access, page, owes_news: Mutex::new(expects_page) });
    let (app, scanner) = (&site.app, site.app.context(&site.app.scans)?);
    let failed = |error| {
        Error::request(format!("cannot serve: {error}"), "check the limits that `ulimit -a` shows")
    };
    let listener = listener.try_clone().map_err(failed)?;
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime =
        runtime.enable_all().max_blocking_threads(scanner.jobs().max(2)).build().map_err(failed)?;
    std::thread::scope(|threads| {
        threads.spawn(|| app.scans.work(|job| routes::scan(app, &scanner, job.route, &job.body)));
        let studio = threads.spawn(|| {
            let outcome =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| studio::run(app, tell)));
            let outcome = outcome.unwrap_or_else(|_| {
                Err(Error::request("wakeline has a bug", "please report what its terminal shows"))
            });
            outcome.inspect_err(|error| _ = app.loaded.set(Err(error.to_string())))
        });
        let served = runtime.block_on(async {
            tokio::select! {
                outcome = connections::accept(listener, &site) => outcome.map_err(failed),
                () = until_done(&site, stop) => Ok(()),
            }
        });
        [&app.scans, &app.studies].iter().for_each(|queue| queue.close());
        match studio.join().expect("its panics are caught") {
            Err(Error::Interrupted) => served,
            loaded => served.and(loaded),
        }
    })
}

async fn until_done(site: &Site, stop: &Stop) {
    let mut failed_at = None;
    while stop.check().is_ok() {
        let has_failed = site.app.loaded.get().is_some_and(Result::is_err);
        let is_over = has_failed
            && (!*site.owes_news.lock()
                || failed_at.get_or_insert_with(Instant::now).elapsed() > LAST_WORDS);
        let launcher = site.app.settings.launcher.as_ref();
        let is_over = is_over || launcher.is_some_and(|launcher| launcher.wanted.lock().is_some());
        // Also lets the last answer leave.
        tokio::time::sleep(TICK).await;
        if is_over {
            return;
        }
    }
}
