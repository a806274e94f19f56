//! NVTX ranges, marks and names. They are in the default domain unless `domainId` is set.

use super::{Cell, Export, Span};

impl Export {
    /// A push/pop range.
    pub fn range(&mut self, span: Span, text: &str) -> &mut Self {
        self.nvtx_row(59, span.start, text).with("end", span.end)
    }

    /// A push/pop range that is named by a registered string.
    pub fn registered_range(&mut self, span: Span, text: &str) -> &mut Self {
        self.range(span, text).with("text", Cell::Null).with("textId", Cell::Name(text))
    }

    /// A push that was never popped.
    pub fn unclosed_range(&mut self, start: i64, text: &str) -> &mut Self {
        self.nvtx_row(59, start, text)
    }

    pub fn start_end_range(&mut self, span: Span, text: &str) -> &mut Self {
        self.nvtx_row(60, span.start, text).with("end", span.end)
    }

    pub fn mark(&mut self, time: i64, text: &str) -> &mut Self {
        self.nvtx_row(34, time, text)
    }

    /// Names a domain of the current process.
    pub fn domain(&mut self, id: i64, name: &str) -> &mut Self {
        self.nvtx_row(75, 0, name).with("domainId", id)
    }

    pub fn category(&mut self, id: i64, name: &str) -> &mut Self {
        self.nvtx_row(33, 0, name).with("category", id)
    }

    pub fn nvtx_thread_name(&mut self, name: &str) -> &mut Self {
        self.nvtx_row(39, 0, name)
    }

    fn nvtx_row(&mut self, event_type: i64, start: i64, text: &str) -> &mut Self {
        self.row("NVTX_EVENTS", &[("start", start.into()), ("eventType", event_type.into())]);
        self.with("text", text).with("domainId", 0).with_thread()
    }
}
