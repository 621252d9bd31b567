package gpu

import "github.com/lento/lento/backend"

func (d *device) CrossEntropy(loss, scores, classes backend.Matrix) {
	d.launchEntries("cross_entropy", loss, loss, scores, classes, scores.Rows)
}
