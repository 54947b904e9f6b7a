"""Read Wilson coefficients in other bases and at other scales: WCxf files and the SMEFT."""
