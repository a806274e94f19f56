//! A CSV file as a program wrote it or as a spreadsheet saved it again.

use std::io::{self, BufRead, BufReader, Cursor, Read, Take};
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder};
use wakeline_model::{Error, Result};

use crate::recognise::without_bom;

const MAX_ROW_BYTES: u64 = 16 << 20;

/// Gives UTF-8, also if a mark says that the text is UTF-16.
pub struct Decoded<R> {
    source: BufReader<R>,
    unit: Option<fn([u8; 2]) -> u16>,
    ready: Cursor<Vec<u8>>,
}

impl<R: Read> Decoded<R> {
    pub fn new(source: R) -> io::Result<Self> {
        let mut source = BufReader::with_capacity(1 << 16, source);
        let unit: Option<fn(_) -> _> = match source.fill_buf()? {
            [0xff, 0xfe, ..] => Some(u16::from_le_bytes),
            [0xfe, 0xff, ..] => Some(u16::from_be_bytes),
            _ => None,
        };
        Ok(Self { source, unit, ready: Cursor::default() })
    }
}

impl<R: Read> Read for Decoded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(unit) = self.unit else { return self.source.read(buffer) };
        if self.ready.fill_buf()?.is_empty() {
            let units = std::iter::from_fn(|| {
                let mut pair = [0; 2];
                self.source.read_exact(&mut pair).ok().map(|()| unit(pair))
            });
            let letters = char::decode_utf16(units).take(4096);
            let text: String =
                letters.map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)).collect();
            self.ready = Cursor::new(text.into_bytes());
        }
        self.ready.read(buffer)
    }
}

type Rest<R> = io::Chain<Cursor<Vec<u8>>, Decoded<R>>;

pub struct Sheet<'a, R> {
    path: &'a Path,
    reader: csv::Reader<Take<Rest<R>>>,
    pub header: ByteRecord,
    pub row: ByteRecord,
    rows: u64,
    /// The parser then counts a line only once the next row has begun.
    has_crlf: bool,
    /// The last line, if it stops in the middle.
    pub cut_line: Option<u64>,
}

impl<'a, R: Read> Sheet<'a, R> {
    pub fn open(path: &'a Path, source: R) -> Result<Self> {
        let unreadable = |error| Error::unreadable(path, &error);
        let (mut text, mut start) = (Decoded::new(source).map_err(unreadable)?, Vec::new());
        text.by_ref().take(4096).read_to_end(&mut start).map_err(unreadable)?;
        let start = without_bom(&start).to_vec();
        let delimiter = start.iter().find(|byte| b",;\t".contains(byte)).copied();
        let has_crlf = start.windows(2).any(|pair| pair == b"\r\n");
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(delimiter.unwrap_or(b','));
        let reader = builder.from_reader(Cursor::new(start).chain(text).take(0));
        let (header, row, rows, cut_line) = Default::default();
        let mut sheet = Self { path, reader, header, row, rows, has_crlf, cut_line };
        // Excel's hint at the delimiter may come first.
        while sheet.next_filled()? && sheet.row[0].starts_with(b"sep=") {}
        sheet.row.trim();
        sheet.header = sheet.row.clone();
        Ok(sheet)
    }

    pub fn source(&mut self) -> &mut R {
        self.reader.get_mut().get_mut().get_mut().1.source.get_mut()
    }

    /// The first column with one of these names.
    pub fn column(&self, names: &[&str]) -> Option<usize> {
        let is_it =
            |cell: &[u8]| names.iter().any(|name| cell.eq_ignore_ascii_case(name.as_bytes()));
        self.header.iter().position(is_it)
    }

    fn line(&self) -> u64 {
        self.row.position().map_or(0, |at| at.line() + u64::from(self.has_crlf && at.byte() > 0))
    }

    fn fault(&self, problem: &str, remedy: &str) -> Error {
        Error::input(self.path, format!("is damaged at line {}: {problem}", self.line()), remedy)
    }

    fn next_filled(&mut self) -> Result<bool> {
        loop {
            self.reader.get_mut().set_limit(MAX_ROW_BYTES);
            let read = self.reader.read_byte_record(&mut self.row);
            let is_row = read.map_err(|error| Error::unreadable(self.path, &error.into()))?;
            if self.reader.get_ref().limit() == 0 {
                return Err(self.fault("it is longer than 16 MiB", "look for a lone quote there"));
            } else if !is_row || !self.row.as_slice().trim_ascii().is_empty() {
                return Ok(is_row);
            }
        }
    }

    /// `false` at the end of the file.
    pub fn advance(&mut self) -> Result<bool> {
        if !self.next_filled()? {
            return Ok(false);
        }
        let (found, expected, line) = (self.row.len(), self.header.len(), self.line());
        self.rows += 1;
        if found == expected {
            return Ok(true);
        }
        let problem = format!("it has {found} cells, but the header has {expected}");
        let fault = self.fault(&problem, "make the header fit the rows, or export the file again");
        // A first row that is short says more of the header than of the file's end.
        if found > expected || self.rows == 1 || self.next_filled()? {
            return Err(fault);
        }
        self.cut_line = Some(line);
        Ok(false)
    }

    pub fn text(&self, column: Option<usize>) -> &[u8] {
        column.map_or(b"", |column| &self.row[column])
    }

    /// `None` if the column is missing or the cell is empty. `Agent 4` is 4.
    pub fn number(&self, column: Option<usize>) -> Result<Option<i64>> {
        let cell = self.text(column).trim_ascii();
        let digits =
            cell.rsplit(|&byte| byte == b' ').next().filter(|_| cell.first() >= Some(&b'A'));
        let found = whole_number(digits.unwrap_or(cell));
        let Some(column) = column.filter(|_| found.is_none() && !cell.is_empty()) else {
            return Ok(found);
        };
        let name = String::from_utf8_lossy(&self.header[column]);
        let cell = String::from_utf8_lossy(&cell[..cell.len().min(40)]);
        let remedy = match cell.contains("E+") {
            true => "a spreadsheet has rounded it; use the file that rocprofv3 wrote",
            false => "repair that cell, or export the file again",
        };
        Err(self.fault(&format!("{name:?} is {cell:?}, not a whole number"), remedy))
    }

    /// Its low 32 bits, or 0.
    pub fn word(&self, column: Option<usize>) -> Result<u32> {
        Ok(self.number(column)?.unwrap_or(0) as u32)
    }
}

/// Also with `.0` after it, or with its digits in groups of three.
fn whole_number(text: &[u8]) -> Option<i64> {
    let mut groups = text.strip_suffix(b".0").unwrap_or(text).split(|byte| b",.' ".contains(byte));
    let add = |sum: i64, group: &[u8]| {
        let digit = |sum: i64, &byte: &u8| {
            sum.checked_mul(10)?.checked_add(char::from(byte).to_digit(10)?.into())
        };
        group.iter().try_fold(sum, digit)
    };
    let first = add(0, groups.next().filter(|first| !first.is_empty())?)?;
    groups.try_fold(first, |sum, group| add(sum, Some(group).filter(|it| it.len() == 3)?))
}
