"""Shape combinations: their sliders, and how they are edited, sculpted, evaluated and baked."""
