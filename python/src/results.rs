//! The library's results as Python objects.

use std::sync::Arc;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;
use wakeline::Value;

use crate::arrow;
use crate::calls::exception;

#[pyclass(frozen, module = "wakeline._native")]
pub struct Table(pub Arc<wakeline::Table>);

#[pymethods]
impl Table {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn columns(&self) -> Vec<&str> {
        self.0.columns().iter().map(|column| column.name()).collect()
    }

    fn values(&self, py: Python<'_>, name: &str) -> PyResult<Option<Vec<Py<PyAny>>>> {
        let object = |value| match value {
            Value::Boolean(truth) => truth.into_py_any(py),
            Value::Integer(number) => number.into_py_any(py),
            Value::Real(number) => number.into_py_any(py),
            Value::Text(text) => text.into_py_any(py),
            _ => Ok(py.None()),
        };
        self.0.column(name).map(|column| column.values().map(object).collect()).transpose()
    }

    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    fn notes(&self) -> &[String] {
        self.0.notes()
    }

    fn render(&self, format: &str, rows: usize) -> PyResult<String> {
        self.0.render(format, rows).map_err(exception)
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        arrow::stream(py, &self.0, [Ok(self.0.clone())].into_iter())
    }
}

#[pyclass(frozen, module = "wakeline._native")]
pub struct Report(pub wakeline::Report);

#[pymethods]
impl Report {
    fn json(&self) -> String {
        self.0.json().to_string()
    }

    fn text(&self) -> String {
        self.0.to_string()
    }

    fn tables(&self) -> Vec<Table> {
        self.0.tables().iter().map(|table| Table(Arc::new(table.clone()))).collect()
    }

    fn warnings(&self) -> &[String] {
        self.0.warnings()
    }

    fn notes(&self) -> &[String] {
        self.0.notes()
    }
}

#[pyclass(frozen, module = "wakeline._native")]
pub struct Events(pub wakeline::Events);

#[pymethods]
impl Events {
    fn heading(&self) -> Table {
        Table(Arc::new(self.0.heading()))
    }

    fn batches(&self) -> Batches {
        Batches(self.0.batches())
    }

    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        arrow::stream(py, &self.0.heading(), self.0.batches().map(|batch| batch.map(Arc::new)))
    }
}

#[pyclass(module = "wakeline._native")]
pub struct Batches(wakeline::Batches);

#[pymethods]
impl Batches {
    fn take(&mut self, py: Python<'_>) -> PyResult<Option<Table>> {
        let batch = py.detach(|| self.0.next()).transpose().map_err(exception)?;
        Ok(batch.map(|batch| Table(Arc::new(batch))))
    }
}
