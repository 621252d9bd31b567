package gpu

import "github.com/lento/lento/backend"

func (d *device) Combine(dst backend.Matrix, alpha float64, a backend.Matrix, beta float64, b backend.Matrix) {
	d.launchEntries("combine", dst, dst, a, b, alpha, beta)
}

func (d *device) Multiply(dst, a, b backend.Matrix) { d.launchEntries("multiply", dst, dst, a, b) }

func (d *device) Clip(a backend.Matrix, limit float64) { d.launchEntries("clip", a, a, limit) }

func (d *device) RowDots(dst, a, b backend.Matrix) { d.launchRows("row_dots", a, dst, a, b) }

func (d *device) Select(dst, src backend.Matrix, rows, cols []int) {
	rowList, colList := d.indices(rows), d.indices(cols)
	defer d.release(rowList, colList)
	d.launchEntries("select_entries", dst, dst, src, d.address(rowList), d.address(colList))
}

func (d *device) Mirror(a backend.Matrix) { d.launchEntries("mirror", a, a) }
