//! Lists of hosts, as users and Slurm write them: `login,gpu[01-04,07]`.

use std::collections::HashSet;

/// Each one costs a process and a thread.
const MOST_HOSTS: usize = 512;
const LONGEST_NAME: usize = 255;

/// The names in order, each once. None of them can be taken for an option or by a shell.
pub fn expand(list: &str) -> Result<Vec<String>, String> {
    let mut depth = 0;
    let is_between = |c: char| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth == 0 && (c == ',' || c.is_whitespace())
    };
    let (mut names, mut seen) = (Vec::new(), HashSet::new());
    for pattern in list.split(is_between).filter(|pattern| !pattern.is_empty()) {
        if pattern.len() > 16 * LONGEST_NAME {
            return Err("a host's name is too long".into());
        }
        for name in expand_one(pattern)? {
            check(&name)?;
            if seen.insert(name.clone()) {
                names.push(name);
            }
        }
        if names.len() > MOST_HOSTS {
            return Err(too_many());
        }
    }
    if names.is_empty() { Err("write hosts such as a,b or gpu[01-04]".into()) } else { Ok(names) }
}

fn expand_one(pattern: &str) -> Result<Vec<String>, String> {
    let bad = || format!("{pattern:?} is not a range of hosts; write one such as gpu[01-04,07]");
    let (mut names, mut rest) = (vec![String::new()], pattern);
    while let Some((stem, tail)) = rest.split_once('[') {
        let ranges;
        (ranges, rest) = tail.split_once(']').ok_or_else(bad)?;
        let mut numbers = Vec::new();
        for range in ranges.split(',') {
            let (first, last) = range.split_once('-').unwrap_or((range, range));
            let (Ok(from), Ok(to)) = (first.parse::<u32>(), last.parse::<u32>()) else {
                return Err(bad());
            };
            let count = to.checked_sub(from).ok_or_else(bad)? as usize + 1;
            if (numbers.len() + count).saturating_mul(names.len()) > MOST_HOSTS {
                return Err(too_many());
            }
            numbers.extend((from..=to).map(|number| format!("{number:0>0$}", first.len())));
        }
        let longer = |name| numbers.iter().map(move |number| format!("{name}{stem}{number}"));
        names = names.iter().flat_map(longer).collect();
    }
    Ok(names.into_iter().map(|name| name + rest).collect())
}

/// ssh hands the user and the host to a shell in `ProxyCommand`, so both are held to plain words.
fn check(name: &str) -> Result<(), String> {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == ':')
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "._-:".contains(c))
    };
    if name.len() <= LONGEST_NAME && name.splitn(2, '@').all(is_word) {
        return Ok(());
    }
    Err(format!("{name:?} is not a host's name; put ssh's options in ~/.ssh/config"))
}

fn too_many() -> String {
    format!("more than {MOST_HOSTS} hosts are named; watch some of them at a time")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_keep_their_zeros_and_multiply() {
        let names = expand("me@a.b, gpu[08-10,7],r[1-2]n[1-2]x,gpu7\n").unwrap();
        assert_eq!(names.join(" "), "me@a.b gpu08 gpu09 gpu10 gpu7 r1n1x r1n2x r2n1x r2n2x");
    }

    #[test]
    fn options_shell_words_and_huge_ranges_are_refused() {
        let lists = ["", "-v", "a,-F", "me@-v", "@a", "a;b", "a$b", "a\x1b", "a[", "a]", "a[2-1]"];
        for list in lists.into_iter().chain(["a[0-4294967295]", "a[1-99]b[1-99]", "a[]"]) {
            assert!(expand(list).is_err(), "{list:?}");
        }
    }
}
