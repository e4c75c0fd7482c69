"""The public interface: fitting, forecasting, scoring and saving."""
