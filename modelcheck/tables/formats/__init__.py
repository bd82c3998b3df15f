"""How the bytes of a file, or a frame from Python, become rows. Nothing here knows where they are.

choice.scan_file     one file, in the format that its ending names, as a `Scan`
frames.scan_frame    a frame, a query or a dict of arrays as a `Scan`
scans.gather         one table from the scans of its files
fields.with_fields   nested fields as columns of any table
"""
