//! `CREATE TABLE` is understood as SQLite understands it.

use crate::fixture::Fixture;
use crate::reference::assert_table_matches;

/// Checks a table of two columns. The values tell apart the rowid, an integer and a real.
fn assert_understood(definition: &str) {
    println!("{definition}");
    let sql = format!("CREATE TABLE t{definition}; INSERT INTO t VALUES (50, 7), (30, 9)");
    assert_table_matches(&Fixture::new(&sql), "t");
}

#[test]
fn names_and_comments() {
    for definition in [
        r#"("a, ""b)", [c "d' (])"#,
        "(`a``b`, 'it''s')",
        r#"("primary", "check" REAL)"#,
        "(größe$1, key)",
        "(x, \"\")",
        "(a, -- it's (b, c\n b REAL -- \"[\n)",
        " -- (x, y)\n(a/**/REAL/* , c */,b) /* WITHOUT ROWID */",
        "(a -- REAL\n, b DEFAULT '--' CHECK (b - -1 != '/*'))",
        "(a,\r\n\t\x0cb \u{feff}REAL)",
        "(a, \x0bb REAL)",
    ] {
        assert_understood(definition);
    }
}

#[test]
fn rowid_aliases() {
    for definition in [
        "(a INTEGER PRIMARY KEY, b)",
        "(a, b integer constraint k primary key asc on conflict fail autoincrement)",
        "(a INTEGER PRIMARY KEY DESC, b)",
        "(a INT PRIMARY KEY, b)",
        "(a INTEGER(8) PRIMARY KEY, b)",
        "(a UNSIGNED INTEGER PRIMARY KEY, b)",
        "(a \"INTEGER\" PRIMARY KEY, b)",
        "(a [INTEGER] BIG PRIMARY KEY, b)",
        "(a INTEGER /* id */ PRIMARY KEY, b)",
        "(a INTEGER UNIQUE, b)",
        "(a, b INTEGER, PRIMARY KEY (B DESC))",
        "(a, b INTEGER, PRIMARY KEY ('b'))",
        "(a, b INTEGER, PRIMARY KEY ((b) COLLATE NOCASE))",
        "(a, b INTEGER, UNIQUE (a) CONSTRAINT k PRIMARY KEY (b AUTOINCREMENT) CHECK (a > 0))",
        "(a INTEGER, b INTEGER, PRIMARY KEY (a, b))",
        "(a INTEGER, b, PRIMARY KEY (a, a))",
        "(a INTEGER, b, FOREIGN KEY (a) REFERENCES other(id))",
        "(a INTEGER PRIMARY KEY, b ANY) STRICT",
    ] {
        assert_understood(definition);
    }
}

#[test]
fn real_affinity() {
    for declared in [
        "REAL",
        "float(24)",
        "DOUBLE PRECISION",
        "FLOATING POINT",
        "REAL BLOB",
        "'REAL'",
        "'A' REAL",
        "A 'REAL'",
        "A /* REAL */ B",
        "REAL /* INT */ NOT NULL",
        "GENERATED REAL",
        "CONSTRAINT real NOT NULL",
        "REFERENCES real",
        "DEFAULT real",
    ] {
        assert_understood(&format!("(a {declared}, b)"));
    }
}

#[test]
fn stored_generated_columns() {
    assert_understood("(a, c REAL AS (a + 1) STORED, b, d GENERATED ALWAYS AS (max(a, b)) STORED)");
}

/// Adds a column of each type to a table that has a row already.
fn assert_defaults_match(types: &[&str], defaults: &str) {
    for default in defaults.split("; ") {
        println!("DEFAULT {default}");
        let fixture = Fixture::new("CREATE TABLE t(a); INSERT INTO t VALUES (1)");
        for declared in types {
            fixture.run(&format!("ALTER TABLE t ADD [as {declared}] {declared} DEFAULT {default}"));
        }
        assert_table_matches(&fixture, "t");
    }
}

#[test]
fn defaults_of_added_columns_under_every_affinity() {
    assert_defaults_match(
        &["", "TEXT", "INTEGER", "NUMERIC", "REAL"],
        "NULL; TRUE; false; 0; -0; 007; -5; +5; - 5; (5); ((-5)); 1_000; 2147483647; \
         2147483648; -2147483648; 02147483648; 4_000_000_000; 9007199254740993; \
         9223372036854775807; 9223372036854775808; -9223372036854775808; -9223372036854775809; \
         0x1F; -0x1f; 0x7fffffff; 0x80000000; 0x100000000; -0x100000000; 0xffffffffffffffff; \
         ''; 'it''s'; '12'; ' 12 '; '+12'; '1.0'; '1e2'; '1e'; '-'; '.'; '-0'; '-0.0'; '0x10'; \
         '12a'; 'inf'; 'NaN'; '9223372036854775808'; '-9223372036854775808'; \
         '9007199254740993.0'; x''; X'3132'; word; \"quoted\"; \"true\"; [null]; 5 NOT NULL; \
         5 DEFAULT 6; NULL REFERENCES other ON DELETE SET DEFAULT NOT DEFERRABLE",
    );
}

#[test]
fn real_defaults_of_added_columns() {
    assert_defaults_match(
        &["", "INTEGER", "NUMERIC", "REAL"],
        "1.50; +1.50; 2.0; 0.0; -0.0; .5; 5.; 1e3; 1E-3; 1e+18; 1e19; 1e999; 1_0.5",
    );
}

#[test]
fn any_converts_a_default_unless_the_table_is_strict() {
    for option in ["", "STRICT"] {
        let fixture = Fixture::new(&format!(
            "CREATE TABLE t(a INT) {option}; INSERT INTO t VALUES (1);
             ALTER TABLE t ADD b ANY DEFAULT '12'"
        ));
        assert_table_matches(&fixture, "t");
    }
}

#[test]
fn definitions_that_sqlite_wrote_itself() {
    let fixture = Fixture::new(
        "CREATE TABLE old(a, b REAL, c TEXT); INSERT INTO old VALUES (1, 2, 3);
         CREATE TABLE copy AS SELECT b, a + 1, c AS \"order\" FROM old;
         ALTER TABLE old DROP a; ALTER TABLE old RENAME b TO [b, c];
         ALTER TABLE old RENAME TO \"new (1)\"",
    );
    assert_table_matches(&fixture, "copy");
    assert_table_matches(&fixture, "new (1)");
}
