//! The counters that `--stats` prints.

use super::Runtime;

impl Runtime {
    /// For the interpreter. The trampolines count their own.
    pub fn count_capture(&self) {
        self.context.capture_clock.add(1);
    }

    pub fn statistics(&self) -> [(&'static str, u64); 11] {
        let (context, heap) = (&self.context, &self.heap.counters);
        [
            ("captures", context.capture_clock.get()),
            ("bytes copied to the heap", context.bytes_captured.get()),
            ("bytes copied to the stack", context.bytes_restored.get()),
            ("underflows", context.underflows.get()),
            ("segment overflows", self.stack.overflows),
            ("segments mapped", self.stack.segments_mapped),
            ("minor collections", heap.minor_collections),
            ("major collections", heap.major_collections),
            ("bytes allocated", self.heap.bytes_allocated()),
            ("bytes promoted", heap.bytes_promoted),
            ("peak heap bytes", heap.peak_bytes),
        ]
    }
}
