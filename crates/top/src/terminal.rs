//! Takes the terminal, and gives it back however the program ends.

use std::io::{self, BufWriter, Stdout};
use std::mem::ManuallyDrop;
use std::sync::Once;
use std::sync::atomic::{AtomicBool, Ordering};

use ratatui::backend::CrosstermBackend;
use ratatui::buffer::Buffer;
use ratatui::crossterm::style::Print;
use ratatui::crossterm::{cursor, execute, terminal};
use rustix::process::{Signal, getpgrp, getsid, kill_current_process_group};

/// Presses and the wheel, in SGR form. crossterm's own command asks for every movement too.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";

/// Global, because the panic hook must see it.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);
static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

pub struct Terminal {
    /// Its own `drop` panics after a hang-up, when it cannot print that it cannot show the cursor.
    screen: ManuallyDrop<ratatui::Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
    has_mouse: bool,
}

impl Terminal {
    /// The terminal is taken by the first [`draw`](Self::draw).
    pub fn new() -> io::Result<Self> {
        static HOOK: Once = Once::new();
        HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                // First, or the message would vanish with the alternate screen.
                HAS_PANICKED.store(true, Ordering::SeqCst);
                give_back();
                report(panic);
            }));
        });
        let out = BufWriter::with_capacity(1 << 16, io::stdout());
        let screen = ManuallyDrop::new(ratatui::Terminal::new(CrosstermBackend::new(out))?);
        Ok(Self { screen, has_mouse: false })
    }

    /// Draws nothing while the shell has put us in the background.
    pub fn draw(&mut self, mouse: bool, paint: impl FnOnce(&mut Buffer)) -> io::Result<()> {
        if HAS_PANICKED.load(Ordering::SeqCst) {
            return Err(io::Error::other("a thread has panicked"));
        }
        if !IS_TAKEN.load(Ordering::SeqCst) {
            if rustix::termios::tcgetpgrp(io::stdout()).is_ok_and(|owner| owner != getpgrp()) {
                return Ok(());
            }
            IS_TAKEN.store(true, Ordering::SeqCst);
            terminal::enable_raw_mode()?;
            execute!(io::stdout(), terminal::EnterAlternateScreen, cursor::Hide)?;
            self.has_mouse = false;
            self.forget()?;
        }
        if mouse != self.has_mouse {
            execute!(io::stdout(), Print(if mouse { MOUSE_ON } else { MOUSE_OFF }))?;
            self.has_mouse = mouse;
        }
        self.screen.draw(|frame| paint(frame.buffer_mut())).map(drop)
    }

    /// Makes the next drawing a whole one. Unlike `clear`, this asks the terminal no question.
    pub fn forget(&mut self) -> io::Result<()> {
        let size = self.screen.size()?;
        self.screen.resize(size.into())
    }

    /// After a stop that we did not see coming, the shell has set its own modes.
    pub fn resume(&mut self) {
        if rustix::termios::tcgetpgrp(io::stdout()).is_ok_and(|owner| owner == getpgrp()) {
            give_back();
        }
    }

    /// Returns when the process is continued.
    pub fn suspend(&mut self) {
        // In the group that leads the session there is no shell to continue us.
        if getsid(None).is_ok_and(|leader| leader != getpgrp()) {
            give_back();
            _ = signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP);
        }
    }
}

/// What Ctrl-Z does outside raw mode: a script that started us must stop too.
pub fn stop_job() {
    _ = kill_current_process_group(Signal::TSTP);
}

/// Errors are ignored: after a hang-up there is nothing left to restore.
fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        _ = execute!(io::stdout(), Print(MOUSE_OFF), terminal::LeaveAlternateScreen, cursor::Show);
        _ = terminal::disable_raw_mode();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        give_back();
    }
}
