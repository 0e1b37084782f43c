"""PaMPa-HD as jobs and stages."""
