//! Tables as Arrow's C stream. The arrays point into the tables, and keep them alive.
#![allow(unsafe_code, reason = "Arrow borrows the tables' memory")]

use std::ptr::NonNull;
use std::sync::Arc;
use std::thread::{self, ThreadId};

use arrow_array::ffi_stream::FFI_ArrowArrayStream;
use arrow_array::{
    ArrayRef, BooleanArray, Float64Array, Int64Array, LargeStringArray, NullArray, RecordBatch,
    RecordBatchReader,
};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, Schema, SchemaRef};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use wakeline::{Column, Table, Type};

type Batch = wakeline::Result<Arc<Table>>;

/// The capsule of `__arrow_c_stream__`. Each batch has the columns of `heading`.
pub fn stream<'py>(
    py: Python<'py>,
    heading: &Table,
    batches: impl Iterator<Item = Batch> + Send + 'static,
) -> PyResult<Bound<'py, PyCapsule>> {
    let field = |column: &Column| Field::new(column.name(), data_type(column.value_type()), true);
    let schema = Arc::new(Schema::new(heading.columns().iter().map(field).collect::<Vec<_>>()));
    let reader = Reader { schema, batches, asker: thread::current().id() };
    PyCapsule::new_with_value(
        py,
        FFI_ArrowArrayStream::new(Box::new(reader)),
        c"arrow_array_stream",
    )
}

fn data_type(class: Type) -> DataType {
    match class {
        Type::Boolean => DataType::Boolean,
        Type::Integer => DataType::Int64,
        Type::Real => DataType::Float64,
        Type::Text => DataType::LargeUtf8,
        _ => DataType::Null,
    }
}

fn array(table: &Arc<Table>, index: usize) -> Result<ArrayRef, ArrowError> {
    let (column, len) = (&table.columns()[index], table.len());
    let (known, words, bytes) = column.buffers();
    let borrow = |start: NonNull<u8>, size| {
        // SAFETY: it is a slice of the table, which never changes and which the buffer keeps alive.
        unsafe { Buffer::from_custom_allocation(start, size, table.clone()) }
    };
    let words = borrow(NonNull::from(words).cast(), size_of_val(words));
    let [known, bytes] = [known, bytes].map(|all| borrow(NonNull::from(all).cast(), all.len()));
    let nulls = NullBuffer::new(BooleanBuffer::new(known, 0, len));
    let nulls = Some(nulls).filter(|nulls| nulls.null_count() > 0);
    Ok(match column.value_type() {
        Type::Boolean => Arc::new(BooleanArray::new(BooleanBuffer::new(bytes, 0, len), nulls)),
        Type::Integer => Arc::new(Int64Array::try_new(words.into(), nulls)?),
        Type::Real => Arc::new(Float64Array::try_new(words.into(), nulls)?),
        Type::Text => {
            Arc::new(LargeStringArray::try_new(OffsetBuffer::new(words.into()), bytes, nulls)?)
        }
        _ => Arc::new(NullArray::new(len)),
    })
}

struct Reader<I> {
    schema: SchemaRef,
    batches: I,
    asker: ThreadId,
}

impl<I: Iterator<Item = Batch> + Send> Reader<I> {
    fn read(&mut self) -> Result<Option<RecordBatch>, ArrowError> {
        let batch = self.batches.next().transpose();
        let Some(table) = batch.map_err(|error| ArrowError::ExternalError(error.into()))? else {
            return Ok(None);
        };
        let arrays = (0..table.columns().len()).map(|index| array(&table, index));
        RecordBatch::try_new(self.schema.clone(), arrays.collect::<Result<_, _>>()?).map(Some)
    }

    /// A consumer reads all batches in one call, and may hold the GIL meanwhile.
    fn read_interruptibly(&mut self, py: Python<'_>) -> Result<Option<RecordBatch>, ArrowError> {
        let Err(raised) = py.check_signals() else { return py.detach(|| self.read()) };
        let text = raised.to_string().replace('\0', " ");
        if raised.is_instance_of::<PyKeyboardInterrupt>(py) {
            // Only a text crosses the stream, so it is raised again once the consumer is back.
            // SAFETY: it has no preconditions.
            unsafe { pyo3::ffi::PyErr_SetInterrupt() };
        }
        Err(ArrowError::ExternalError(text.into()))
    }
}

impl<I: Iterator<Item = Batch> + Send> Iterator for Reader<I> {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        // Any other thread could wait for ever for a GIL that the asker holds while it waits too.
        let is_asker = thread::current().id() == self.asker;
        let read = is_asker.then(|| Python::try_attach(|py| self.read_interruptibly(py)));
        read.flatten().unwrap_or_else(|| self.read()).transpose()
    }
}

impl<I: Iterator<Item = Batch> + Send> RecordBatchReader for Reader<I> {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }
}
