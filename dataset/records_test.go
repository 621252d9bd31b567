package dataset

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/lento/lento/internal/files/npy"
)

// recordsBytes returns a .npy file of version 1 whose header has these fields and this shape.
func recordsBytes(fields, shape string, body []byte) []byte {
	dict := fmt.Sprintf("{'descr': [%s], 'fortran_order': False, 'shape': (%s), }\n", fields, shape)
	return slices.Concat(binary.LittleEndian.AppendUint16([]byte(npy.Magic+"\x01\x00"), uint16(len(dict))), []byte(dict), body)
}

func plantRecords(t *testing.T) []byte {
	t.Helper()
	type record struct {
		Index, Day  int64
		Flow, Level float32
		Padding     [3]byte
		Valve       [2]byte // big-endian
		State       [2]rune
	}
	body, err := binary.Append(nil, binary.LittleEndian, []record{
		{Index: 0, Day: 1, Flow: 1.5, Level: 2, Valve: [2]byte{1, 0}, State: [2]rune{'o', 'n'}},
		{Index: 1, Day: 2, Flow: -3, Level: 4, Valve: [2]byte{0, 7}, State: [2]rune{'é'}},
		{Index: 2, Day: 3, Flow: 5, Level: 0.25, Valve: [2]byte{0, 9}, State: [2]rune{'o', 'n'}},
	})
	if err != nil {
		t.Fatal(err)
	}
	fields := `('index', '<i8'), ('day', '<M8[D]'), ("it's, (flow)", '<f4'), ('` + "\xb0" + `C\t\u2028', '<f4'), ('', '|V3'), ` +
		`('valve', '>i2'), ('state', '<U2')`
	return recordsBytes(fields, "3,", body)
}

func TestRecordsAreATable(t *testing.T) {
	path := write(t, "plant.npy", plantRecords(t))
	s := wantRows(t, "1.5 2 256=on, -3 4 7=é, 5 0.25 9=on", Options{Labels: "state", Time: "day"}, path)
	if l := s.Layout(); !slices.Equal(l.Names, []string{"it's, (flow)", "°C\t\u2028", "valve"}) || !l.Table || l.Step != 86400 {
		t.Errorf("the layout is %+v", l)
	}
	wantWarning(t, s, `"index"...row counter`)
	wantRows(t, "7 -3, 9 5", Options{Columns: "valve,3", Rows: "2-"}, write(t, "plant.npy.gz", gzipped(plantRecords(t))))
	wantError(t, `"state"...holds no numbers`, Options{Columns: "valve,state"}, path)
}

func TestFaultyRecordsAreRefused(t *testing.T) {
	for want, file := range map[string][]byte{
		`objects in the field "a"...astype(str)`: recordsBytes("('a', '|O')", "1,", make([]byte, 8)),
		"no table":                               recordsBytes("('a', '<f8', (2,))", "1,", make([]byte, 16)),
		"one axis":                               recordsBytes("('a', '<f8')", "1, 2", make([]byte, 16)),
		"cut short":                              recordsBytes("('a', '<f8')", "2,", make([]byte, 15)),
		"no rows":                                recordsBytes("('a', '<f8')", "0,", nil),
	} {
		wantError(t, want, Options{}, write(t, "faulty.npy", file))
	}
}

type filesInMemory map[string][]byte

func (f filesInMemory) File(name string) *io.SectionReader {
	if f[name] == nil {
		return nil
	}
	return io.NewSectionReader(bytes.NewReader(f[name]), 0, int64(len(f[name])))
}

func TestVirtualFilesAreReadBesideRealOnes(t *testing.T) {
	virtual := filesInMemory{"<X>": npyBytes([]float64{1, 2, 3, 4}, 2, 2), "<y>": npyBytes([]float64{7, 8, 9}, 3)}
	onDisk := write(t, "more.npy", npyBytes([]float64{5, 6}, 1, 2))
	wantRows(t, "1 2=7, 3 4=8 | 5 6=9", Options{Virtual: virtual, Labels: "<y>"}, "<X>", onDisk)
}
