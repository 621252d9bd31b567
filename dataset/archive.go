package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/table"
	"github.com/lento/lento/internal/files/ndarray"
)

// lookup finds NAME or STRUCT.FIELD among variables. If there is none, it returns those that were the choice.
func lookup(ctx context.Context, variables []array.Variable, name string) (*array.Variable, []array.Variable, error) {
	for i, v := range variables {
		if v.Name == name {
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
		items[i] = fmt.Sprintf("%s (%s %s)", strings.Trim(table.Quote(v.Name), `"`), ndarray.FormatShape(v.Shape), v.What)
	}
	return "it holds " + list(items)
}

// chooseData returns X, or else the only matrix, or else the only array of numbers, or nil.
func chooseData(variables []array.Variable) *array.Variable {
	isX := func(v array.Variable) bool { return v.Name == "X" || strings.HasSuffix(v.Name, ".X") }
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

// pick loads the named variable of an archive or, without a name, the one that choose picks. It also returns the
// variables beside it. Unless text will do, it must hold numbers.
func (f *file) pick(ctx context.Context, name string, choose func([]array.Variable) *array.Variable, text bool,
) (arrays []array.Array, siblings []array.Variable, err error) {
	v, siblings := choose(f.variables), f.variables
	if name != "" {
		v, siblings, err = lookup(ctx, f.variables, name)
	}
	for err == nil && v != nil && v.Fields != nil {
		siblings, err = v.Fields(ctx)
		v, name = choose(siblings), ""
	}
	switch {
	case err != nil:
	case v == nil && name != "":
		err = fmt.Errorf("there is no array %s; %s", table.Quote(name), listVariables(siblings))
	case v == nil && !slices.ContainsFunc(siblings, func(v array.Variable) bool { return v.Numeric || v.Fields != nil }):
		err = fmt.Errorf("there is no array of real numbers; %s", listVariables(siblings))
	case v == nil:
		err = fmt.Errorf("say which array to read, as in %s:NAME; %s", f.name, listVariables(siblings))
	case v.Load == nil || !v.Numeric && !text:
		err = fmt.Errorf("%s is not an array of real numbers; %s", table.Quote(v.Name), listVariables(siblings))
	default:
		if arrays, err = v.Load(ctx); err == nil && !text && arrays[0].Type.IsText() {
			err = errors.New("it holds text, not numbers")
		}
		if err != nil {
			err = fmt.Errorf("%s: %w; %s", table.Quote(v.Name), err, listVariables(siblings))
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", f.name, err)
	}
	return arrays, siblings, nil
}
