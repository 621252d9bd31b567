// Package dataset reads data as users have it, and yields it in blocks of rows.
//
// [Open] reads NumPy, MATLAB, HDF5, Parquet and IDX files, workbooks, text tables and pictures, and tells them apart
// by their content. [FromMatrices] and [FromLabelled] serve data that is already in memory. All give a [Source], which
// can be scanned any number of times in bounded memory.
//
// Rows are samples, and consecutive rows form a sequence. A sequence ends with its file, its trial or its value of
// [Options.Sequence], at a jump in time, and at any row that is missing or not selected: a gap is never bridged.
//
// What a file leaves in doubt is an error or a warning that names the option to settle it. Errors are one line and
// say where they arose. The formats, options and limits are described in docs/reference/data.md and docs/reference/formats.md.
package dataset
