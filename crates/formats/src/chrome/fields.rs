//! One event's members. Any thread parses these; what they mean is decided in the file's order.

use crate::json::{Cursor, Parsed, Value};

/// What the PyTorch profiler means by a `cat`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Category {
    #[default]
    Other,
    Operator,
    Annotation,
    Python,
    Call,
    Kernel,
    Copy,
    Set,
    Wait,
    Overhead,
    /// An annotation, stretched over the GPU work that it launched.
    Projection,
    /// The span of the whole capture.
    Capture,
    /// A flow from a call to its work, which their correlation id tells as well.
    Launch,
}

impl Category {
    /// The capitals are those of PyTorch 1.8 to 1.11.
    #[inline]
    fn of(cat: &[u8]) -> Self {
        match cat {
            b"cpu_op" | b"Operator" => Self::Operator,
            b"ac2g" | b"async_cpu_to_gpu" | b"async_gpu" => Self::Launch,
            b"cuda_runtime" | b"cuda_driver" | b"xpu_runtime" | b"xpu_driver" | b"Runtime" => {
                Self::Call
            }
            b"kernel" | b"Kernel" => Self::Kernel,
            b"python_function" => Self::Python,
            b"gpu_memcpy" | b"Memcpy" => Self::Copy,
            b"gpu_memset" | b"Memset" => Self::Set,
            b"user_annotation" => Self::Annotation,
            b"gpu_user_annotation" => Self::Projection,
            b"cuda_sync" => Self::Wait,
            b"overhead" => Self::Overhead,
            b"Trace" => Self::Capture,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Default)]
pub struct Fields<'a> {
    /// 0 if it has none.
    pub phase: u8,
    pub category: Category,
    pub cat: Value<'a>,
    pub name: Value<'a>,
    pub pid: Value<'a>,
    pub tid: Value<'a>,
    pub id: Value<'a>,
    pub start: Option<i64>,
    pub duration: Option<i64>,
    pub args: Value<'a>,
    /// The arguments that most events have, so that theirs are not parsed again.
    pub common: Common<'a>,
}

#[derive(Clone, Default)]
pub struct Common<'a> {
    pub correlation: Option<u32>,
    pub device: Option<u32>,
    pub stream: Option<u32>,
    pub context: u32,
    pub registers: u32,
    pub shared_bytes: u32,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub bytes: Option<u64>,
    pub shapes: Value<'a>,
    pub types: Value<'a>,
    pub is_collective: bool,
    /// Only our own writer says so.
    pub is_whole_graph: bool,
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn parse(cursor: &mut Cursor<'a>) -> Parsed<Self> {
        let mut event = Self::default();
        cursor.members(|cursor, key| {
            if key == b"args" && cursor.peek()? == b'{' {
                let from = cursor.at;
                cursor.members(|cursor, key| cursor.value().map(|it| event.common.add(key, it)))?;
                event.args = cursor.since(from);
                return Ok(());
            }
            let value = cursor.value()?;
            match key {
                b"ph" => event.phase = value.bare().first().copied().unwrap_or(0),
                b"cat" => (event.cat, event.category) = (value, Category::of(value.bare())),
                b"name" => event.name = value,
                b"pid" => event.pid = value,
                b"tid" => event.tid = value,
                b"id" | b"id2" => event.id = value,
                b"ts" => event.start = value.fixed::<3>(),
                b"dur" => event.duration = value.fixed::<3>(),
                _ => {}
            }
            Ok(())
        })?;
        Ok(event)
    }
}

impl<'a> Common<'a> {
    #[inline]
    fn add(&mut self, key: &[u8], value: Value<'a>) {
        match key {
            // Only their low bits are compared, as in every other format.
            b"correlation" => self.correlation = value.integer().map(|id| id as u32),
            b"stream" => self.stream = value.integer().map(|id| id as u32),
            b"device" => self.device = value.word(),
            b"context" => self.context = value.word().unwrap_or(0),
            b"registers per thread" => self.registers = value.word().unwrap_or(0),
            b"shared memory" => self.shared_bytes = value.word().unwrap_or(0),
            b"grid" => self.grid = triple(value),
            b"block" => self.block = triple(value),
            b"bytes" | b"size" => self.bytes = value.integer().and_then(|n| n.try_into().ok()),
            b"Input Dims" | b"Input dims" => self.shapes = value,
            b"Input type" => self.types = value,
            b"whole graph" => self.is_whole_graph = true,
            b"Collective name" => self.is_collective = true,
            _ => {}
        }
    }
}

fn triple(value: Value<'_>) -> [u32; 3] {
    let mut all = [0; 3];
    let mut slots = all.iter_mut();
    value.items(|item| slots.next().into_iter().for_each(|slot| *slot = item.word().unwrap_or(0)));
    all
}
