package moments

import (
	"math"
	"slices"
	"strconv"

	"github.com/lento/lento/backend"
	"github.com/lento/lento/internal/base/labels"
)

// Round is all that one reading of the data gathers for a fit, on a backend.
type Round struct {
	// Rows is the number of complete rows.
	Rows int
	// Batches holds the moments: of all rows, of each class, or of each node of a network. Those that have no pairs in
	// time have no Change either.
	Batches []*Temporal
	// Labels names the classes, if the moments are theirs.
	Labels []string
}

// RoundOf returns the round of a single batch.
func RoundOf(t *Temporal, rows int) Round { return Round{Rows: rows, Batches: []*Temporal{t}} }

// RoundOfClasses returns the round of the classes.
func RoundOfClasses(classes []Class) (r Round) {
	for _, c := range classes {
		r.Rows, r.Batches, r.Labels = r.Rows+c.Count, append(r.Batches, &Temporal{Moments: c.Moments}), append(r.Labels, c.Label)
	}
	return r
}

// Classes undoes [RoundOfClasses].
func (r Round) Classes() (classes []Class) {
	for i, label := range r.Labels {
		classes = append(classes, Class{label, r.Batches[i].Moments})
	}
	return classes
}

// Sums is a [Round] in host memory. The zero value is that of no rows.
type Sums struct {
	Rows    int
	Records []Record
	Labels  []string
	Files
}

// Files names the files that gave a pair of rows, and those that gave none.
type Files struct {
	Paired   []string `json:"paired,omitempty"`
	Unpaired []string `json:"unpaired,omitempty"`
}

// merge lets a file count as paired if it is in either share.
func (f *Files) merge(other Files) {
	paired := map[string]bool{}
	names := slices.Concat(f.Paired, other.Paired, f.Unpaired, other.Unpaired)
	certain := len(f.Paired) + len(other.Paired)
	*f = Files{}
	for i, name := range names {
		if _, seen := paired[name]; !seen {
			paired[name] = i < certain
			f.add(name, i < certain)
		}
	}
}

func (f *Files) add(name string, paired bool) {
	if paired {
		f.Paired = append(f.Paired, name)
	} else {
		f.Unpaired = append(f.Unpaired, name)
	}
}

// Sums brings the round to the host.
func (r Round) Sums() (Sums, error) {
	sums := Sums{Rows: r.Rows, Labels: r.Labels}
	for _, batch := range r.Batches {
		records, err := batch.Records()
		if err != nil {
			return Sums{}, err
		}
		sums.Records, sums.Files = append(sums.Records, records...), batch.Files
	}
	return sums, nil
}

// Put returns the sums on the backend of s, with a batch for each record.
func (sums Sums) Put(s *backend.Scope) Round {
	r := Round{Rows: sums.Rows, Labels: sums.Labels}
	for _, record := range sums.Records {
		t := record.Put(s)
		t.Files, r.Batches = sums.Files, append(r.Batches, t)
	}
	return r
}

// Merge takes in the rows behind other, and may take over its memory. Classes are matched by label, and end in the order
// of [GatherClasses]. Other records are matched by their place. All must have one width.
func (sums *Sums) Merge(other Sums) {
	sums.Rows += other.Rows
	sums.merge(other.Files)
	if other.Labels == nil {
		for i, r := range other.Records {
			if i == len(sums.Records) {
				sums.Records = append(sums.Records, Record{})
			}
			sums.Records[i].merge(r)
		}
		return
	}
	for i, label := range other.Labels {
		at, found := slices.BinarySearchFunc(sums.Labels, label, labels.Compare)
		if !found {
			sums.Labels, sums.Records = slices.Insert(sums.Labels, at, label), slices.Insert(sums.Records, at, Record{})
		}
		sums.Records[at].merge(other.Records[i])
	}
}

// LabelValue returns a label's number, or infinity if it is none, and whether that number alone names its class.
//
// Deprecated: it is plumbing that lento no longer uses. To match labels, use decode.Groups.Index.
func LabelValue(label string) (v float64, names bool) {
	v, err := strconv.ParseFloat(label, 64)
	if err != nil {
		return math.Inf(1), false
	}
	return v, math.Abs(v) < 1<<53 // beyond which different integers have one value
}
