//! Splits SQL into tokens, dropping white space and comments.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A keyword or a bare name.
    Word(&'a [u8]),
    /// A string or a quoted name, with its quotes. SQLite accepts each in place of the other.
    Quoted(&'a [u8]),
    Number(&'a [u8]),
    /// The digits of `x'..'`.
    Blob(&'a [u8]),
    /// All that lies between a pair of parentheses, so that callers see one level at a time.
    Group(&'a [u8]),
    Symbol(u8),
}

impl Token<'_> {
    pub fn is(self, keyword: &str) -> bool {
        matches!(self, Self::Word(word) if word.eq_ignore_ascii_case(keyword.as_bytes()))
    }

    pub fn is_any(self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.is(keyword))
    }

    /// The content of a name or a string.
    pub fn text(self) -> Option<Vec<u8>> {
        match self {
            Self::Word(text) | Self::Quoted([b'[', text @ .., _]) => Some(text.to_vec()),
            Self::Quoted([quote, inner @ .., _]) => {
                let mut text = Vec::with_capacity(inner.len());
                let mut bytes = inner.iter();
                while let Some(byte) = bytes.next() {
                    text.push(*byte);
                    if byte == quote {
                        bytes.next();
                    }
                }
                Some(text)
            }
            _ => None,
        }
    }
}

/// Ends early at a quote or parenthesis that is never closed.
#[derive(Clone)]
pub(super) struct Tokens<'a> {
    rest: &'a [u8],
}

impl<'a> Tokens<'a> {
    pub fn new(sql: &'a [u8]) -> Self {
        let mut tokens = Self { rest: sql };
        tokens.skip_blanks();
        tokens
    }

    pub fn peek(&self) -> Option<Token<'a>> {
        self.clone().next()
    }

    /// Steps over the next token if it is `keyword`.
    pub fn eat(&mut self, keyword: &str) -> bool {
        self.peek().is_some_and(|token| token.is(keyword)) && self.next().is_some()
    }

    /// Steps over the tokens that `wanted` accepts, and returns the SQL from first to last.
    pub fn span_while(&mut self, wanted: impl Fn(&Self) -> bool) -> &'a [u8] {
        let start = self.rest;
        let mut len = 0;
        while wanted(self) && self.next_nested().is_some() {
            len = start.len() - self.rest.len();
            self.skip_blanks();
        }
        &start[..len]
    }

    fn skip_blanks(&mut self) {
        loop {
            self.rest = match self.rest.trim_ascii_start() {
                [b'-', b'-', comment @ ..] => after(comment, b"\n"),
                [b'/', b'*', comment @ ..] => after(comment, b"*/"),
                // A vertical tab and a byte order mark are white space to SQLite.
                [0x0b, rest @ ..] | [0xef, 0xbb, 0xbf, rest @ ..] => rest,
                rest => return self.rest = rest,
            };
        }
    }

    fn next_nested(&mut self) -> Option<Token<'a>> {
        let token = self.next_flat()?;
        if token != Token::Symbol(b'(') {
            return Some(token);
        }
        let inside = self.rest;
        let mut depth = 1_usize;
        while depth > 0 {
            self.skip_blanks();
            match self.next_flat()? {
                Token::Symbol(b'(') => depth += 1,
                Token::Symbol(b')') => depth -= 1,
                _ => {}
            }
        }
        Some(Token::Group(&inside[..inside.len() - self.rest.len() - 1]))
    }

    fn next_flat(&mut self) -> Option<Token<'a>> {
        // Taken, so that a failure leaves nothing to search through again.
        let sql = std::mem::take(&mut self.rest);
        let spanning = |len, token: fn(&'a [u8]) -> Token<'a>| (len, token(&sql[..len]));
        let (len, token) = match sql {
            [] => return None,
            [b'\'' | b'"' | b'`', ..] => spanning(quoted_len(sql)?, Token::Quoted),
            [b'[', ..] => spanning(sql.iter().position(|&byte| byte == b']')? + 1, Token::Quoted),
            [b'x' | b'X', b'\'', ..] => {
                let len = 1 + quoted_len(&sql[1..])?;
                (len, Token::Blob(&sql[2..len - 1]))
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => spanning(number_len(sql), Token::Number),
            &[first, ..] if is_word_byte(first) => {
                spanning(sql.iter().take_while(|&&byte| is_word_byte(byte)).count(), Token::Word)
            }
            &[symbol, ..] => (1, Token::Symbol(symbol)),
        };
        self.rest = &sql[len..];
        Some(token)
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let token = self.next_nested();
        self.skip_blanks();
        token
    }
}

/// What follows the first `end`. A comment may also run to the end of the text.
fn after<'a>(sql: &'a [u8], end: &[u8]) -> &'a [u8] {
    sql.windows(end.len()).position(|window| window == end).map_or(&[], |at| &sql[at + end.len()..])
}

fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn quoted_len(sql: &[u8]) -> Option<usize> {
    let quote = sql[0];
    let mut len = 0;
    // A doubled quote stands for itself, and looks like the start of another quoted piece.
    while sql.get(len) == Some(&quote) {
        len += 2 + sql[len + 1..].iter().position(|&byte| byte == quote)?;
    }
    Some(len)
}

fn number_len(sql: &[u8]) -> usize {
    let continues = |pair: &&[u8]| match pair {
        [b'e' | b'E', b'+' | b'-'] => true,
        _ => is_word_byte(pair[1]) || pair[1] == b'.',
    };
    1 + sql.windows(2).take_while(continues).count()
}
