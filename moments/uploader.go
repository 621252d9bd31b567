package moments

import "github.com/lento/lento/backend"

// stagedEntries bounds the rows that wait on the host. So few stay in its cache, and a GPU gets them while more are read.
const stagedEntries = 1 << 16

// uploader collects rows from the host in a backend's memory, and gives their features, or the rows themselves if it has
// none.
type uploader struct {
	s               *backend.Scope
	features        Features
	width, capacity int
	input, expanded backend.Matrix
	run             backend.Matrix // for addWindows
	sent            int            // rows in input
	staged          []float64      // rows that are to follow them
}

// rows returns how many rows it holds.
func (u *uploader) rows() int { return u.sent + len(u.staged)/u.width }

// add takes whole rows, which must not bring it beyond its capacity.
func (u *uploader) add(data []float64) {
	if len(u.staged)+len(data) > stagedEntries {
		u.sendStaged()
	}
	if len(data) > stagedEntries {
		u.send(data)
	} else {
		u.staged = append(u.staged, data...)
	}
}

// addWindows takes the windows that start at every span-th row of data. Each has span + 1 rows, so its last is the first of
// the next. Many of them go to the backend without a copy on the host, and their shared rows are repeated there.
func (u *uploader) addWindows(data []float64, span int) {
	own := span * u.width
	if len(data) < stagedEntries/4 {
		for ; len(data) > own; data = data[own:] {
			u.add(data[:own+u.width])
		}
		return
	}
	u.sendStaged()
	if len(data) > u.run.Len() {
		u.s.Free(u.run)
		u.run = u.s.New(min(2*len(data)/u.width, u.capacity), u.width)
	}
	u.s.Upload(u.run.RowRange(0, len(data)/u.width), data)
	windows := u.run.RowRange(0, span+1)
	windows.Count, windows.Step = (len(data)-u.width)/own, own
	rows := windows.Count * windows.Rows
	backend.Copy(u.s, u.input.RowRange(u.sent, u.sent+rows).Stacked(windows.Count), windows)
	u.sent += rows
}

func (u *uploader) sendStaged() {
	u.send(u.staged)
	u.staged = u.staged[:0]
}

func (u *uploader) send(data []float64) {
	if u.input.Count == 0 {
		u.expanded = u.s.New(u.capacity, dimOf(u.features, u.width))
		u.input = u.expanded
		if u.features != nil {
			u.input = u.s.New(u.capacity, u.width)
		}
	}
	rows := len(data) / u.width
	u.s.Upload(u.input.RowRange(u.sent, u.sent+rows), data)
	u.sent += rows
}

// take returns the features of all rows that it holds, and is then empty. The result is valid until the next call of add.
func (u *uploader) take() backend.Matrix {
	u.sendStaged()
	x, z := u.input.RowRange(0, u.sent), u.expanded.RowRange(0, u.sent)
	if u.features != nil {
		u.features.Apply(z, x)
	}
	u.sent = 0
	return z
}
