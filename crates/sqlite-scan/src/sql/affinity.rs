//! The kind of value that a column prefers.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Affinity {
    Blob,
    Text,
    /// Also stands for INTEGER, which differs only in `CAST`.
    Numeric,
    Real,
}

impl Affinity {
    /// The order of the rules matters: `FLOATING POINT` holds `INT`, and so is not real.
    pub fn of_type(declared: &[u8]) -> Self {
        let holds = |part: &str| {
            declared.windows(part.len()).any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
        };
        if holds("INT") {
            Self::Numeric
        } else if holds("CHAR") || holds("CLOB") || holds("TEXT") {
            Self::Text
        } else if holds("BLOB") || declared.is_empty() {
            Self::Blob
        } else if holds("REAL") || holds("FLOA") || holds("DOUB") {
            Self::Real
        } else {
            Self::Numeric
        }
    }
}
