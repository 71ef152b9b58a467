"""Spans, collected by OpenTelemetry's own SDK."""

from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter


class Spans(InMemorySpanExporter):
    """A process can set its provider only once, so make only one."""

    def __init__(self):
        super().__init__()
        provider = TracerProvider()
        provider.add_span_processor(SimpleSpanProcessor(self))
        trace.set_tracer_provider(provider)
        self.tracer = provider.get_tracer("tests")

    def of_models(self):
        return [span for span in self.get_finished_spans() if "gen_ai.operation.name" in span.attributes]
