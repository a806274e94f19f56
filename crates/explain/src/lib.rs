//! Says why a job is slow. It knows no file format and no output format.
//!
//! A [`Study`] reads a job once, matches its communication across ranks and corrects its clocks.
//! Each explanation then goes through the ranks again, one at a time.

mod capture;
mod cover;
pub mod diff;
pub mod efficiency;
pub mod matches;
mod occupation;
pub mod patterns;
pub mod pictures;
pub mod robust;
pub mod skeleton;
pub mod steps;
pub mod stragglers;
mod study;
mod tasks;
pub mod verdict;
mod window;

pub use capture::{
    Call, Capture, Class, Construct, Device, EXPLAINED_KINDS, Events, MpiRow, Options, Range,
    Shape, Shelf, State, Work,
};
pub use cover::{Cover, Span};
pub use matches::Matches;
pub use occupation::Occupation;
pub use patterns::KernelPattern;
pub use study::Study;
pub use tasks::follow;
pub use window::Window;
