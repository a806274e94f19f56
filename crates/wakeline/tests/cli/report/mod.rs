//! `wakeline report`, against `docs/report.md`. How it looks is tested in `web/tests`.

mod contents;
mod outputs;
mod plots;
mod runs;

use std::ops::Range;

use crate::support::*;

const MS: i64 = 1_000_000;

/// A page, or a part of one.
struct Html(String);

impl Html {
    #[track_caller]
    fn of(sandbox: &Sandbox, arguments: &str) -> Self {
        sandbox.run(&format!("report -o out.html {arguments}")).exits(0);
        Self(String::from_utf8(sandbox.take("out.html")).expect("the page is UTF-8"))
    }

    fn has(&self, id: &str) -> bool {
        self.0.contains(&format!(" id=\"{id}\""))
    }

    /// The section or figure with this id.
    #[track_caller]
    fn part(&self, id: &str) -> Self {
        let (before, rest) = self.0.split_once(&format!(" id=\"{id}\">")).expect(id);
        let tag = before.rsplit('<').next().unwrap();
        Self(rest.split(&format!("</{tag}>")).next().unwrap().into())
    }

    /// Without its tags, and with its tooltips.
    fn text(&self) -> String {
        let pieces =
            self.0.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text));
        pieces.flat_map(str::split_whitespace).collect::<Vec<_>>().join(" ")
    }

    #[track_caller]
    fn says(&self, phrases: &[&str]) -> &Self {
        let text = self.text();
        phrases
            .iter()
            .for_each(|phrase| assert!(text.contains(phrase), "{phrase:?} is not in:\n{text}"));
        self
    }

    /// The rows of its first grid: a digit for a level, `?` for unknown and `.` for nothing.
    fn grid(&self) -> Vec<String> {
        let numbers = |text: &str| -> Vec<usize> {
            text.split(|c: char| !c.is_ascii_digit()).filter_map(|word| word.parse().ok()).collect()
        };
        let grid = self.0.split("class=\"grid ").nth(1).unwrap().split("</svg>").next().unwrap();
        let mut paths = grid.split("<path class=\"");
        let view = numbers(paths.next().unwrap());
        let mut rows = vec![vec!['.'; view[2]]; view[3]];
        for (class, data) in paths.map(|path| path.split_once('"').unwrap()) {
            let shade = class.strip_prefix('l').map_or('?', |level| level.parse().unwrap());
            for run in data.split('M').skip(1).map(numbers) {
                rows[run[1]][run[0]..run[0] + run[2]].fill(shade);
            }
        }
        rows.into_iter().map(String::from_iter).collect()
    }
}

/// Writes `folder/N.sqlite` for each rank, all on one host.
fn job(sandbox: &Sandbox, folder: &str, ranks: i64, build: impl Fn(&mut Export, i64)) {
    for rank in 0..ranks {
        sandbox.export(&format!("{folder}/{rank}.sqlite"), |e| {
            build(e.host("node").mpi_rank(rank, ranks).mpi_call(0..0, "MPI_Init"), rank);
        });
    }
}

fn ms(span: Range<i64>) -> Range<i64> {
    span.start * MS..span.end * MS
}
