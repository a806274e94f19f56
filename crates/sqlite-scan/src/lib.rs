//! Reads the rowid tables of a SQLite file straight from its pages.
//!
//! Values equal those that SQLite returns, but there is no SQL, no locking and no journal: the
//! caller must make sure that nobody is writing the file and that it has no `-wal` file. Damaged
//! input gives an [`Error`] or wrong values, never a panic or a hang.
//!
//! The format is described at <https://www.sqlite.org/fileformat2.html>.
//!
//! ```no_run
//! use wakeline_sqlite_scan::{Database, Error};
//!
//! let database = Database::open("shop.sqlite".as_ref())?;
//! let mut cents = 0;
//! if let Some(orders) = database.table("orders") {
//!     database.scan_all(orders, &["cents"], |row| {
//!         cents += row.int(0).unwrap_or(0);
//!         Ok::<_, Error>(())
//!     })?;
//! }
//! # Ok::<_, Error>(())
//! ```

mod btree;
mod cell;
mod database;
mod error;
mod header;
mod layout;
mod page;
mod pager;
mod row;
mod sql;
mod table;
mod varint;

pub use database::{Buffers, Database};
pub use error::Error;
pub use header::{MAGIC, declared_len};
pub use row::{Row, Value};
pub use table::Table;
