//! From the paths a user typed to a run, and from a run to its outputs, within a memory budget.

pub mod cache;
mod context;
mod counts;
pub mod export;
pub mod folded;
pub mod inputs;
pub mod mpi_calls;
mod ordered;
mod orders;
pub mod otf2;
pub mod output;
pub mod paraver;
pub mod perfetto;
pub mod range_filter;
mod run;
mod scan;
pub mod sorting;
pub mod store;
pub mod tabular;
pub mod timeline;

pub use context::{Context, Progress, Resources, Silent};
pub use counts::{COUNTED, count};
pub use orders::Order;
pub use run::{Depth, Reading, Run, is_mpi_domain};
pub use scan::{Gather, Piece};
pub use wakeline_team::Team;
