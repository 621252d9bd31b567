package matlab

import (
	"cmp"
	"context"
	"fmt"

	"github.com/lento/lento/dataset/internal/array"
)

// matrix is any of MATLAB's arrays.
type matrix struct {
	description
	stored storage
}

// storage reads the contents of a matrix, as its version of the format has them. Each method is for one class.
type storage interface {
	numbers(ctx context.Context) (array.Array, error)
	text(ctx context.Context) (rows []string, err error)
	cells(ctx context.Context) ([]*matrix, error)
	fields(ctx context.Context) ([]field, error)
}

// field has a value for each element of an array of structs.
type field struct {
	name   string
	values []*matrix
}

// remedies says what makes plain data of an object. Only MATLAB itself knows how objects are stored.
var remedies = map[string]string{
	"table":       "write it out with writetable(%s, 'data.csv')",
	"timetable":   "write it out with writetimetable(%s, 'data.csv')",
	"string":      "save cellstr(%s) in its place",
	"categorical": "save cellstr(%s) in its place",
	"datetime":    "save posixtime(%s) in its place",
	"duration":    "save seconds(%s) in its place",
}

func (m *matrix) variable() array.Variable {
	v := array.Variable{Name: m.name, Shape: m.shape, Load: m.load}
	switch {
	case m.complex:
		v.What, v.Load = "complex", nil
	case m.class == mxStruct:
		v.What, v.Fields = "struct", m.fieldVariables
	case m.class == mxCell && m.firstCell == mxChar:
		v.What = "cell of text"
	case m.class == mxCell:
		v.What, v.Numeric = "cell", true
	case m.class == mxChar:
		v.What = "text"
	case m.isNumeric():
		v.What, v.Numeric = "numbers", true
	default:
		v.What, v.Load = "MATLAB "+cmp.Or(m.object, "object"), nil
		if remedy, known := remedies[m.object]; known {
			v.Remedy = "in MATLAB, " + fmt.Sprintf(remedy, m.name)
		}
	}
	return v
}

// fieldVariables lists a struct. In an array of structs, a field is like a cell array of its values.
func (m *matrix) fieldVariables(ctx context.Context) (variables []array.Variable, err error) {
	fields, err := m.stored.fields(ctx)
	if err != nil {
		return nil, err
	}
	for _, f := range fields {
		if len(f.values) == 0 {
			continue
		}
		name := m.name + "." + f.name
		f.values[0].name = name
		v := f.values[0].variable()
		if len(f.values) > 1 && v.Load != nil {
			v.Fields = nil
			v.Load = func(ctx context.Context) ([]array.Array, error) { return loadCells(ctx, name, f.values) }
		}
		variables = append(variables, v)
	}
	return variables, nil
}
