//! Goes into the objects and arrays of a document that is too large to be parsed as a whole.

use wakeline_model::Error;

use super::{Cursor, Fault, MAX_ITEM_BYTES, Stream, Value};

/// Why a walk ended early.
pub enum Halt {
    /// At the stream's offset.
    Damage,
    Error(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

pub type Walked = Result<(), Halt>;

impl Stream<'_> {
    /// `visit` must take the member's value.
    pub fn members(&mut self, mut visit: impl FnMut(&mut Self, &[u8]) -> Walked) -> Walked {
        self.list((b'{', b'}'), |stream| {
            let key = stream.take(|cursor| cursor.key().map(<[u8]>::to_vec))?;
            visit(stream, &key.map_err(|_| Halt::Damage)?)
        })
    }

    pub fn items(&mut self, visit: impl FnMut(&mut Self) -> Walked) -> Walked {
        self.list((b'[', b']'), visit)
    }

    fn list(&mut self, ends: (u8, u8), mut visit: impl FnMut(&mut Self) -> Walked) -> Walked {
        if self.peek()? != Some(ends.0) {
            return Err(Halt::Damage);
        }
        self.consume(1);
        while self.peek()?.ok_or(Halt::Damage)? != ends.1 {
            visit(self)?;
        }
        self.consume(1);
        Ok(())
    }

    /// Takes a value that is small enough to be held.
    pub fn value(&mut self, mut visit: impl FnMut(Value<'_>)) -> Walked {
        match self.take(|cursor| cursor.value().map(&mut visit))? {
            Ok(()) => Ok(()),
            Err(Fault::Incomplete) if self.text().len() >= MAX_ITEM_BYTES => {
                Err(self.refusal(Fault::Incomplete).into())
            }
            Err(_) => Err(Halt::Damage),
        }
    }

    /// Passes over a value of any size. Gives the number of its items.
    pub fn ignore(&mut self) -> Result<u64, Halt> {
        match self.peek()? {
            Some(b'{' | b'[' | b'"') => Ok(self.skip()?),
            _ => self.value(|_| {}).map(|()| 0),
        }
    }

    /// After damage: offers each sound object in the rest of the file. Where `visit` gives
    /// `false`, those inside it are offered next.
    pub fn salvage(&mut self, mut visit: impl FnMut(Value<'_>) -> bool) -> Result<(), Error> {
        loop {
            let Some(at) = memchr::memchr(b'{', self.text()) else {
                self.consume(self.text().len());
                if self.extend()? {
                    continue;
                }
                return Ok(());
            };
            self.consume(at);
            let offer = |cursor: &mut Cursor<'_>| match visit(cursor.value()?) {
                true => Ok(()),
                false => Err(Fault::Syntax),
            };
            if self.take(offer)?.is_err() {
                self.consume(1);
            }
        }
    }
}
