//! What a program tells NVTX about one event.

use std::ffi::{CStr, c_char};

use wakeline_probe::{Label, Lane, Name, Value, intern, name};

use super::schemas::{Fields, Payload};

/// A handle: the domain's lane above its name. Null is the default domain.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Domain(pub u64);

impl Domain {
    pub const DEFAULT: Self = Self(0);

    pub fn named(name: Name) -> Self {
        Self(u64::from(Lane::named(name).0) << 32 | u64::from(name.0))
    }

    pub fn or_default(name: Name) -> Self {
        if name == Name::EMPTY { Self::DEFAULT } else { Self::named(name) }
    }

    #[inline(always)]
    pub fn lane(self) -> u16 {
        if self == Self::DEFAULT { Lane::RANGES.0 } else { (self.0 >> 32) as u16 }
    }

    #[inline(always)]
    pub fn name(self) -> Name {
        Name(self.0 as u32)
    }

    #[inline(always)]
    pub fn value(self) -> Value {
        (self != Self::DEFAULT).then_some(self.name()).into()
    }
}

pub type Wide = *const libc::wchar_t;

/// A pointer to a string, or null.
pub trait Message: Copy {
    unsafe fn with_text<T>(self, then: impl FnOnce(&[u8]) -> T) -> T;

    #[inline(always)]
    unsafe fn label<T>(self, then: impl FnOnce(Label<'_>) -> T) -> T {
        // SAFETY: the caller's string.
        unsafe {
            self.with_text(
                #[inline(always)]
                |text| then(Label::Text(text)),
            )
        }
    }
}

impl Message for *const c_char {
    #[inline(always)]
    unsafe fn with_text<T>(self, then: impl FnOnce(&[u8]) -> T) -> T {
        // SAFETY: the caller's string.
        then(if self.is_null() { b"" } else { unsafe { CStr::from_ptr(self) }.to_bytes() })
    }
}

impl Message for Wide {
    unsafe fn with_text<T>(self, then: impl FnOnce(&[u8]) -> T) -> T {
        // SAFETY: the caller's string.
        let units = (0..).map_while(|at| (!self.is_null()).then(|| unsafe { self.add(at).read() }));
        let decode = |unit| char::from_u32(unit as u32).unwrap_or(char::REPLACEMENT_CHARACTER);
        then(units.take_while(|&unit| unit != 0).map(decode).collect::<String>().as_bytes())
    }
}

/// `nvtxEventAttributes_t`.
#[repr(C)]
pub struct Attributes {
    version_and_size: [u16; 2],
    category: u32,
    colour: [u32; 2],
    payload_type: u32,
    payload_count: u32,
    payload: u64,
    message_type: i32,
    message: u64,
}

const STRUCTURED: u32 = 0xDFBD_0009;

/// Larger integers are ids, not amounts, and lose digits in most tools. They become text.
pub fn integer(number: i128) -> Value {
    match number.unsigned_abs() < 1 << 53 {
        true => Value::Integer(number as i64),
        false => intern(number.to_string().as_bytes()).into(),
    }
}

/// Calls `then` with the event's name and its values.
#[inline(always)]
pub unsafe fn describe<T>(
    domain: Domain,
    attributes: Option<&Attributes>,
    then: impl FnOnce(Label<'_>, &[Value]) -> T,
) -> T {
    let Some(about) = attributes else { return then(Label::Name(Name::EMPTY), &[domain.value()]) };
    let bits = about.payload;
    let payload = match about.payload_type {
        1 => integer(bits.into()),
        2 => integer((bits as i64).into()),
        3 => Value::Real(f64::from_bits(bits)),
        4 => (bits as u32).into(),
        5 => (bits as i32).into(),
        6 => Value::Real(f32::from_bits(bits as u32).into()),
        _ => Value::Unknown,
    };
    let category = Some(about.category).filter(|&category| category != 0);
    let mut plain = [domain.value(), category.into(), Value::Unknown, payload];
    let fields;
    let mut message = None;
    let values = if about.payload_type == STRUCTURED {
        // SAFETY: the caller's array.
        fields = unsafe {
            Fields::of(domain, &plain[..2], bits as *const Payload, about.payload_count as usize)
        };
        message = fields.message;
        &fields.values[..]
    } else if payload != Value::Unknown {
        plain[2] = name!("payload").into();
        &plain[..]
    } else {
        &plain[..if category.is_some() { 2 } else { usize::from(domain != Domain::DEFAULT) }]
    };
    let then = |label: Label<'_>| then(label, values);
    // SAFETY: the message is what its type says.
    unsafe {
        match (message, about.message_type) {
            (Some(name), _) => then(Label::Name(name)),
            (_, 1) => (about.message as *const c_char).label(then),
            (_, 2) => (about.message as Wide).label(then),
            (_, 3) => then(Label::Name(Name(about.message as u32))),
            _ => then(Label::Name(Name::EMPTY)),
        }
    }
}
