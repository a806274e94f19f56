//! Shares the screen's lines among the devices, their plots and the process table.

use super::card::{LOWEST_PLOT, NARROWEST, Shape};
use crate::app::Tile;
use crate::settings::{Layout, Settings};

const HIGHEST_PLOT: u16 = 31;

pub enum Plan {
    /// `down` rows of cards are in view.
    Cards { across: u16, down: u16, height: u16, shape: Shape },
    /// `card` is the height of the chosen device's card, which may be zero.
    Rows { height: u16, card: u16, shape: Shape },
}

pub struct Needs<'a> {
    pub settings: &'a Settings,
    pub tiles: &'a [Tile<'a>],
    /// In the layout of rows.
    pub lines: usize,
    pub processes: usize,
}

impl Needs<'_> {
    /// What the plan leaves is the table's. Its share is coarse, so that the screen does not jump
    /// whenever a process comes or goes.
    pub fn plan(&self, width: u16, height: u16) -> Plan {
        let least = (height / 5).clamp(2, 9);
        let wish = (self.processes + 1).next_multiple_of(5).min(usize::from(height) * 2 / 5) as u16;
        let (most, fair) = match self.settings.processes {
            true => (height - least.min(wish.max(2)), height - wish.max(2)),
            false => (height, height),
        };
        let cards = match self.settings.layout {
            Layout::Rows => None,
            Layout::Auto => self.cards(width, most, fair),
            Layout::Cards => self.cards(width, most, fair).or(Some(self.some_cards(width, most))),
        };
        cards.unwrap_or_else(|| self.rows(width, most, fair))
    }

    fn plot(&self, lines: u16) -> u16 {
        if self.settings.plots { lines } else { 0 }
    }

    /// The grid that holds all devices with the best plots, if one does.
    fn cards(&self, width: u16, most: u16, fair: u16) -> Option<Plan> {
        let count = u16::try_from(self.tiles.len()).ok().filter(|&count| count > 0)?;
        let grids = (1..=(width / NARROWEST).clamp(1, count)).filter_map(|across| {
            let (down, card_width) = (count.div_ceil(across), width / across);
            let shape = Shape::new(card_width, self.settings, self.tiles);
            let lowest = shape.height() + self.plot(LOWEST_PLOT);
            let height = (fair / down).clamp(lowest, shape.height() + self.plot(HIGHEST_PLOT));
            // A plot is best about ten times as wide as high, and a grid without holes.
            let size = match self.settings.plots {
                true => i64::from(card_width.min(10 * (height - shape.height()))),
                false => i64::from(card_width.min(80)) - i64::from(down),
            };
            let score = size * i64::from(count) * 100 / (i64::from(across) * i64::from(down));
            let fits = lowest.saturating_mul(down) <= most;
            fits.then_some((score, Plan::Cards { across, down, height, shape }))
        });
        grids.max_by_key(|grid| grid.0).map(|grid| grid.1)
    }

    /// As many as fit; the rest are reached by scrolling.
    fn some_cards(&self, width: u16, most: u16) -> Plan {
        let across = (width / 76).max(1);
        let shape = Shape::new(width / across, self.settings, self.tiles);
        let down = (most / (shape.height() + self.plot(LOWEST_PLOT))).max(1);
        Plan::Cards {
            across,
            down,
            height: (most / down).min(shape.height() + self.plot(8)),
            shape,
        }
    }

    fn rows(&self, width: u16, most: u16, fair: u16) -> Plan {
        let shape = Shape::beside_rows(width, self.settings);
        let lowest = shape.height() + self.plot(LOWEST_PLOT);
        let all = (self.lines + 1).min(u16::MAX.into()) as u16;
        // If the rows must scroll anyway, a tall screen keeps room for the card.
        let height = match all <= most {
            true => all,
            false if fair >= 4 * lowest => fair - lowest - 2,
            false => most,
        };
        let card =
            fair.saturating_sub(height).clamp(lowest, shape.height() + self.plot(HIGHEST_PLOT));
        Plan::Rows { height, card: if height + card <= most { card } else { 0 }, shape }
    }
}
