package dataset

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/option"
)

// role is a use for a key: a value that each row has besides its numbers.
type role int

const (
	labelRole role = iota
	sequenceRole
	timeRole
	clockRole // the time of day, where timeRole has only the date
	whereRole
	groupRole
	weightRole
	logWeightRole
	roles
)

// option returns the name of the option that gives a key this role.
func (r role) option() string {
	return [roles]string{"labels", "sequence", "time", "time", "where", "group-by", RowWeighting, LogWeighting}[r]
}

// marked returns that name as the format of an [option.Error] holds it.
func (r role) marked() string { return "{" + r.option() + "}" }

// keySource is where a part's rows get a key: from one of its columns, from a vector, or all the same.
type keySource struct {
	Key      // as a layout records it
	vector   *vector
	constant string
}

func (k keySource) exists() bool { return k != keySource{} }

func (l *Layout) key(r role) *Key {
	return [roles]*Key{&l.Labels, &l.Sequence, &l.Time, &l.Clock, {}, {}, {}, {}}[r]
}

func (p *part) columnKey(j int) keySource {
	if j < 0 || j >= p.Width {
		return keySource{}
	}
	return keySource{Key: Key{Column: j + 1, Name: p.Column(j).Name}}
}

// isKey reports whether column j serves in one of the given roles.
func (p *part) isKey(j int, in ...role) bool {
	return slices.ContainsFunc(in, func(r role) bool { return p.keys[r].Column == j+1 })
}

// keyNames returns the flag's value for each role.
func (s *Set) keyNames(p *part) [roles]string {
	names := [roles]string{labelRole: s.opt.Labels, sequenceRole: s.opt.Sequence, timeRole: s.opt.Time}
	names[groupRole] = s.opt.GroupBy
	names[weightRole], names[logWeightRole] = s.opt.RowWeights, s.opt.LogWeights
	if date, clock, two := strings.Cut(s.opt.Time, ","); two && findColumn(p.Info, date) >= 0 {
		names[timeRole], names[clockRole] = date, clock
	}
	if s.opt.where != nil {
		names[whereRole] = s.opt.where.key
	}
	return names
}

// findKeys settles where p gets each key.
func (s *Set) findKeys(ctx context.Context, p *part) (err error) {
	first := s.parts[0]
	for i, name := range s.keyNames(p) {
		switch r := role(i); {
		case p != first && first.keys[r].Column > 0:
			if p.keys[r] = p.columnLike(first.keys[r].Key, first.Width); !p.keys[r].exists() {
				err = option.Errorf("%s: "+r.marked()+" is %s of %s, but here %s", p.Name,
					first.Title(first.keys[r].Column-1), first.Name, listColumns(p.Info))
			}
		case name != "":
			p.keys[r], err = s.findKey(ctx, p, r, name)
		case r == weightRole || r == logWeightRole:
			p.keys[r], err = s.modelWeights(ctx, p, r)
		case r != labelRole || s.opt.NeedLabels || s.opt.WantLabels:
			p.keys[r], err = s.defaultKey(ctx, p, r)
		}
		if err != nil {
			return err
		}
	}
	if p == first {
		p.joinDateAndClock()
	}
	for _, k := range p.keys {
		if k.Column > 0 {
			p.request.Keys = append(p.request.Keys, k.Column-1)
		}
	}
	return nil
}

// columnLike finds the column that was the key of data of the given width.
func (p *part) columnLike(k Key, width int) keySource {
	switch sameWidth := p.Width == width; {
	case sameWidth && (!p.Named || k.Name == "" || p.Column(k.Column-1).Name == k.Name):
		return p.columnKey(k.Column - 1)
	case p.Named:
		return p.columnKey(namedColumn(p.Info, k.Name))
	}
	return keySource{}
}

// joinDateAndClock completes a time that is only a date, or only a time of day, from the column next to it.
func (p *part) joinDateAndClock() {
	j := p.keys[timeRole].Column - 1
	for _, date := range []int{j, j - 1} {
		if j >= 0 && date >= 0 && date+1 < p.Width && !p.keys[clockRole].exists() &&
			p.Column(date).Kind == table.Date && p.Column(date+1).Kind == table.Clock {
			p.keys[timeRole], p.keys[clockRole] = p.columnKey(date), p.columnKey(date+1)
		}
	}
}

// findKey resolves the value of a flag such as --labels.
func (s *Set) findKey(ctx context.Context, p *part, r role, name string) (keySource, error) {
	if k := p.columnKey(findColumn(p.Info, name)); k.exists() {
		return k, nil
	}
	if k, err := s.memberKey(ctx, p, name); err != nil || k.exists() {
		return k, err
	}
	if _, _, exists := splitName(name); exists || s.opt.virtualFile(name) != nil {
		v, err := s.openVector(ctx, name)
		return keySource{vector: v}, err
	}
	what := "column, array or file"
	if p.file.variables == nil {
		what = "column or file"
	}
	return keySource{}, option.Errorf("%s: "+r.marked()+" names %s, but there is no such %s; %s", p.Name, table.Quote(name),
		what, p.choices())
}

func (p *part) choices() string {
	if p.file.variables != nil {
		return listVariables(p.siblings)
	}
	return listColumns(p.Info)
}

// memberKey resolves the name of an array in p's archive, or "file".
func (s *Set) memberKey(ctx context.Context, p *part, name string) (keySource, error) {
	v, err := s.memberVector(ctx, p, name)
	switch {
	case err != nil:
		return keySource{}, err
	case v != nil:
		return keySource{Key: Key{Name: name}, vector: v}, nil
	case name == "file":
		return keySource{Key: Key{Name: name}, constant: s.fileLabel(p)}, nil
	}
	return keySource{}, nil
}

// fileLabel names p's class after its file: without folder and ending if that tells all the files apart, so that
// train/cat.csv and test/cat.csv agree.
func (s *Set) fileLabel(p *part) string {
	stem := func(path string) string {
		if path == "-" {
			return stdinName
		}
		base := strings.TrimSuffix(filepath.Base(path), ".gz")
		return strings.TrimSuffix(base, filepath.Ext(base))
	}
	if s.stemsDiffer == nil {
		taken, differ := map[string]bool{"": true}, true
		for _, in := range s.inputs {
			differ = differ && !taken[stem(in.path)]
			taken[stem(in.path)] = true
		}
		s.stemsDiffer = &differ
	}
	if *s.stemsDiffer {
		return stem(p.file.path)
	}
	name, _, _ := strings.Cut(p.Name, "{") // all the cells of an array are one class
	return name
}

// defaultKey finds a key that no flag names: the model's, or for labels the array y.
func (s *Set) defaultKey(ctx context.Context, p *part, r role) (k keySource, err error) {
	var known Key
	if like := s.opt.Like; like != nil {
		if known = *like.key(r); known.Column > 0 {
			k = p.columnLike(known, like.Width)
		}
		if !k.exists() && known.Name != "" {
			k, err = s.memberKey(ctx, p, known.Name)
		}
		if !k.exists() && known.Name != "" && r != clockRole {
			k = p.columnKey(namedColumn(p.Info, known.Name))
		}
	}
	switch {
	case err != nil || k.exists():
	case r == labelRole:
		if k, err = s.memberKey(ctx, p, "y"); err == nil && !k.exists() && s.opt.NeedLabels {
			hint := ""
			if p.file.variables == nil && !p.Named {
				hint = ", by a column's number or as {labels} last"
			}
			err = option.Errorf("%s: %w; name them with {labels}"+hint+" (%s)", p.Name, ErrNoLabels, p.choices())
		}
	case known != Key{} && r != clockRole && p == s.parts[0]:
		s.warn("%s lacks what %s named for the model, so that does not divide it into sequences", p.Name, option.Flag(r.option()))
	}
	return k, err
}
