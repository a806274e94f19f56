//! The arguments `nvtx-name`, `base` and `mangled`.

use bytemuck::{Pod, Zeroable};
use wakeline_model::{Cell, Error, Kind, NameId, Result};

use crate::analysis::{Knowledge, Operation};
use crate::view::View;
use crate::{Parameter, Request};

const BASE: Parameter = Parameter::flag("base", "Kernel names without templates and parameters");
const MANGLED: Parameter =
    Parameter::flag("mangled", "Mangled kernel names, where they were recorded");
pub const NAME_FLAGS: &[Parameter] = &[BASE, MANGLED];
pub const ALL_FLAGS: &[Parameter] = &[
    Parameter::flag(
        "nvtx-name",
        "Put the innermost NVTX range around the launch before a kernel's name",
    ),
    BASE,
    MANGLED,
];

#[derive(Clone, Copy)]
pub struct Naming {
    with_range: bool,
    is_base: bool,
    is_mangled: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Name {
    own: NameId,
    /// The text of a range, or one of the two constants below.
    prefix: NameId,
}

const NO_RANGE: NameId = NameId(u32::MAX);
const IN_BRACKETS: NameId = NameId(u32::MAX - 1);

impl Naming {
    pub fn new(request: &Request) -> Result<Self> {
        let [with_range, is_base, is_mangled] =
            ["nvtx-name", "base", "mangled"].map(|flag| request.has(flag));
        if is_base && is_mangled {
            return Err(Error::usage(
                format!("{:?} asks for two kinds of name", request.text),
                "choose base or mangled",
            ));
        }
        Ok(Self { with_range, is_base, is_mangled })
    }

    pub fn knowledge(self) -> Knowledge {
        if self.with_range { Knowledge::Ranges } else { Knowledge::Itself }
    }

    #[inline]
    pub fn name(self, operation: &Operation<'_>) -> Name {
        let event = operation.record.event;
        if event.kind() != Kind::Kernel {
            return Name { own: event.name, prefix: IN_BRACKETS };
        }
        let own = match operation.kernel_names() {
            _ if self.is_base => event.name,
            names if self.is_mangled && names.mangled != NameId::EMPTY => names.mangled,
            names => names.full,
        };
        let range = operation.ranges.last().filter(|_| self.with_range);
        Name { own, prefix: range.map_or(NO_RANGE, |range| range.name.text()) }
    }
}

impl Name {
    pub fn cell<'a>(self, view: &View<'a>) -> Cell<'a> {
        match self.prefix {
            NO_RANGE => view.name(self.own),
            IN_BRACKETS => Cell::text(["[", view.text(self.own), "]"].concat()),
            range => Cell::text([view.text(range), view.text(self.own)].join("/")),
        }
    }
}

/// A grid or a block.
pub fn shape([x, y, z]: [u32; 3]) -> Cell<'static> {
    Cell::text(format!("{x:4} {y:4} {z:4}"))
}
