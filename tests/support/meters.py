"""Metrics, collected by OpenTelemetry's own SDK."""

from collections import defaultdict

from opentelemetry import metrics
from opentelemetry.sdk.metrics import Counter, Histogram, MeterProvider
from opentelemetry.sdk.metrics.export import AggregationTemporality, InMemoryMetricReader


class Meters(InMemoryMetricReader):
    """A process can set its provider only once, so make only one."""

    def __init__(self):
        super().__init__(dict.fromkeys((Counter, Histogram), AggregationTemporality.DELTA))
        metrics.set_meter_provider(MeterProvider([self]))

    def points(self):
        """By metric, what has been measured since the last call."""
        found, data = defaultdict(list), self.get_metrics_data()
        for resource in data.resource_metrics if data else []:
            for scope in resource.scope_metrics:
                for metric in scope.metrics:
                    found[metric.name] += metric.data.data_points
        return found
