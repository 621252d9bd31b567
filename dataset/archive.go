package dataset

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/natural"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/files/ndarray"
)

// lookup finds NAME or STRUCT.FIELD among variables. If there is none, it returns those that were the choice.
func lookup(ctx context.Context, variables []array.Variable, name string) (*array.Variable, []array.Variable, error) {
	for i, v := range variables {
		if v.Name == strings.TrimPrefix(name, "/") || v.Name == name { // HDF5's tools begin a path at the root
			return &variables[i], variables, nil
		}
		if v.Fields != nil && strings.HasPrefix(name, v.Name+".") {
			fields, err := v.Fields(ctx)
			if err != nil {
				return nil, nil, err
			}
			return lookup(ctx, fields, name)
		}
	}
	return nil, variables, nil
}

func listVariables(variables []array.Variable) string {
	if len(variables) == 0 {
		return "it holds nothing"
	}
	items := make([]string, len(variables))
	for i, v := range variables {
		if v.Shape != nil || v.Numeric {
			v.What = ndarray.FormatShape(v.Shape) + " " + v.What
		}
		items[i] = fmt.Sprintf("%s (%s)", strings.Trim(table.Quote(v.Name), `"`), v.What)
	}
	return "it holds " + list(items)
}

// remedies returns the first few that the variables have, as the end of a message.
func remedies(variables ...array.Variable) string {
	const most = 3
	found := []string{""}
	for _, v := range variables {
		if v.Remedy != "" && len(found) <= most && !slices.Contains(found, v.Remedy) {
			found = append(found, v.Remedy)
		}
	}
	return strings.Join(found, "; ")
}

// isInner reports whether v has that name within a struct or a group.
func isInner(v array.Variable, name string) bool {
	outer, ok := strings.CutSuffix(v.Name, name)
	return ok && (strings.HasSuffix(outer, ".") || strings.HasSuffix(outer, "/"))
}

// chooseData returns X, or else the only matrix, or else the only array of numbers, or nil.
func chooseData(variables []array.Variable) *array.Variable {
	isX := func(v array.Variable) bool { return v.Name == "X" || isInner(v, "X") }
	isMatrix := func(v array.Variable) bool { return v.Numeric && (!array.IsVector(v.Shape) || v.What == "cell") }
	isNumbers := func(v array.Variable) bool { return v.Numeric && shapeSize(v.Shape) > 1 }
	isStruct := func(v array.Variable) bool { return v.Fields != nil }
	for _, fits := range []func(array.Variable) bool{isX, isMatrix, isNumbers, isStruct} {
		if i := slices.IndexFunc(variables, fits); i >= 0 {
			if slices.ContainsFunc(variables[i+1:], fits) {
				break
			}
			return &variables[i]
		}
	}
	return nil
}

// picked is a variable that has been loaded.
type picked struct {
	arrays   []array.Array
	siblings []array.Variable // those beside it
}

// chooser picks a variable where none is named, or returns nil.
type chooser func([]array.Variable) *array.Variable

// pickData loads the data that f.member names. A name with * or ? stands for all that it matches, in natural order.
func (f *file) pickData(ctx context.Context) ([]picked, error) {
	exact, choice, err := lookup(ctx, f.variables, f.member)
	if err != nil || exact != nil || !strings.ContainsAny(f.member, "*?") {
		one, err := f.pick(ctx, f.member, chooseData, false)
		return []picked{one}, err
	}
	matches := slices.DeleteFunc(slices.Clone(choice), func(v array.Variable) bool {
		matched, _ := path.Match(strings.TrimPrefix(f.member, "/"), v.Name) // a malformed pattern matches nothing
		return !matched
	})
	if len(matches) == 0 {
		return nil, fmt.Errorf("%s: no array matches %s; %s", f.name, table.Quote(f.member), listVariables(choice))
	}
	natural.Sort(matches, func(v array.Variable) string { return v.Name })
	picks := make([]picked, len(matches))
	for i := range matches {
		if picks[i], err = f.loadVariable(ctx, &matches[i], choice, chooseData, false); err != nil {
			return nil, fmt.Errorf("%s: %w", f.name, err)
		}
	}
	return picks, nil
}

// pick loads the named variable of an archive or, without a name, the one that choose picks. Unless text will do, it
// must hold numbers.
func (f *file) pick(ctx context.Context, name string, choose chooser, text bool) (p picked, err error) {
	v, choice, err := lookup(ctx, f.variables, name)
	switch group, isGroup := f.groups[path.Clean(strings.Trim(name, "/"))]; {
	case err != nil:
	case name == "":
		p, err = f.loadVariable(ctx, choose(f.variables), f.variables, choose, text)
	case v != nil:
		p, err = f.loadVariable(ctx, v, choice, choose, text)
	case isGroup:
		p, err = f.loadVariable(ctx, choose(group), group, choose, text)
	default:
		err = fmt.Errorf("there is no array %s; %s", table.Quote(name), listVariables(choice))
	}
	if err != nil {
		return p, fmt.Errorf("%s: %w", f.name, err)
	}
	return p, nil
}

// loadVariable loads v, which is one of choice, or nil if none could be chosen. Within a struct it chooses again.
func (f *file) loadVariable(ctx context.Context, v *array.Variable, choice []array.Variable, choose chooser, text bool,
) (p picked, err error) {
	for v != nil && v.Fields != nil {
		if choice, err = v.Fields(ctx); err != nil {
			return p, err
		}
		v = choose(choice)
	}
	switch {
	case v == nil && !slices.ContainsFunc(choice, func(v array.Variable) bool { return v.Numeric || v.Fields != nil }):
		return p, fmt.Errorf("there is no array of real numbers; %s%s", listVariables(choice), remedies(choice...))
	case v == nil:
		return p, fmt.Errorf("say which array to read, as in %s:NAME; %s%s", f.name, listVariables(choice), remedies(choice...))
	case v.Load == nil || !v.Numeric && !text:
		return p, fmt.Errorf("%s is not an array of real numbers; %s%s", table.Quote(v.Name), listVariables(choice), remedies(*v))
	}
	p.arrays, err = v.Load(ctx)
	if err == nil && !text && p.arrays[0].Type.IsText() {
		err = errors.New("it holds text, not numbers")
	}
	if err != nil {
		return p, fmt.Errorf("%s: %w; %s", table.Quote(v.Name), err, listVariables(choice))
	}
	p.siblings = choice
	if f.groups != nil {
		p.siblings = f.groups[path.Dir(v.Name)]
	}
	return p, nil
}

// byGroup sorts the datasets of an HDF5 file by the path of their group, which is "." at the root.
func byGroup(variables []array.Variable) map[string][]array.Variable {
	groups := map[string][]array.Variable{}
	for _, v := range variables {
		groups[path.Dir(v.Name)] = append(groups[path.Dir(v.Name)], v)
	}
	return groups
}
