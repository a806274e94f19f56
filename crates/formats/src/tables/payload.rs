//! A range's attributes as a JSON object, and back.

use wakeline_model::detail::{Attribute, Value};
use wakeline_model::{Collector, Names};

use crate::json;

/// An event's detail has fewer than 2^16 words, and one attribute may be its category.
const MAX_FIELDS: usize = (1 << 15) - 2;

pub fn text(fields: &[Attribute], names: &Names) -> String {
    let quoted = |name| serde_json::Value::from(names.text(name)).to_string();
    let member = |field: &Attribute| {
        let value = match field.value() {
            Value::Integer(integer) => integer.to_string(),
            Value::Category(number) => number.to_string(),
            // JSON has no words for these. Most readers take a number this large for infinity.
            Value::Real(real) if real.is_nan() => "null".into(),
            Value::Real(real) if real.is_infinite() => format!("{}e999", real.signum()),
            // The shortest text that is read as the same number, and never that of an integer.
            Value::Real(real) => format!("{real:?}"),
            Value::Text(text) => quoted(text),
        };
        format!("{}:{value}", quoted(field.key))
    };
    format!("{{{}}}", fields.iter().map(member).collect::<Vec<_>>().join(","))
}

/// Appends the attributes of what [`text`] wrote.
pub fn parse(text: &[u8], out: &mut Collector<'_>, fields: &mut Vec<Attribute>) {
    let most = fields.len() + MAX_FIELDS;
    json::Value(text).members(|key, value| {
        let value = if value.is_string() {
            Value::Text(out.name(&value.text()))
        } else {
            let number = str::from_utf8(value.0).unwrap_or_default();
            let real = |_| Value::Real(number.parse().unwrap_or(f64::NAN));
            number.parse().map_or_else(real, Value::Integer)
        };
        if fields.len() < most {
            fields.push(Attribute::new(out.name(&json::Value::key(key)), value));
        }
    });
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use wakeline_model::Catalog;

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), ..Config::default() })]

        #[test]
        fn any_attributes_come_back_bit_for_bit(
            raw in vec(("[a\"\\\\,}\u{0}é]{0,4}", 0..4u8, any::<i64>(), any::<String>()), 1..6),
        ) {
            let catalog = parking_lot::Mutex::new(Catalog::default());
            let mut out = Collector::new(&catalog);
            let field = |(key, class, bits, text): &(String, u8, i64, String)| {
                let odd = [f64::INFINITY, f64::NEG_INFINITY, f64::NAN, -0.0, 3.0, 1e21];
                let value = match (class, f64::from_bits(*bits as u64)) {
                    (0, _) => Value::Integer(*bits),
                    (1, _) => Value::Text(out.name(text.as_bytes())),
                    (2, real) if !real.is_nan() => Value::Real(real),
                    _ => Value::Real(odd[bits.rem_euclid(6) as usize]),
                };
                Attribute::new(out.name(key.as_bytes()), value)
            };
            let fields: Vec<_> = raw.iter().map(field).collect();
            let (json, mut back) = (text(&fields, &catalog.lock().names), Vec::new());
            parse(json.as_bytes(), &mut out, &mut back);
            let words = bytemuck::cast_slice::<Attribute, u64>;
            prop_assert_eq!(words(&back), words(&fields), "{}", json);
        }
    }
}
