package matlab

import (
	"context"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/array"
	"github.com/lento/lento/dataset/internal/hdf5"
	"github.com/lento/lento/dataset/internal/store"
	"github.com/lento/lento/internal/files/ndarray"
)

// v73Matrix is an array in a file of version 7.3. A full array is a dataset with its axes in reverse order, and a cell
// array one of references. A struct is a group of its fields, and a sparse matrix a group of three vectors.
type v73Matrix struct {
	*matrix
	node  *hdf5.Object
	spool *store.Spool
	depth int
}

// V73Variables lists a file of version 7.3.
func V73Variables(ctx context.Context, path string, spool *store.Spool) (variables []array.Variable, err error) {
	root := &v73Matrix{spool: spool}
	members, err := hdf5.Root(path).Members(ctx)
	if err != nil {
		return nil, err
	}
	for _, member := range members {
		if strings.HasPrefix(member.Name, "#") { // MATLAB's own stores for cells and objects
			continue
		}
		m, err := root.child(ctx, member)
		if err != nil {
			return nil, err
		}
		variables = append(variables, m.variable())
	}
	if variables == nil {
		return nil, errNoVariables
	}
	return variables, nil
}

var numericClasses = strings.Fields("double single logical int8 uint8 int16 uint16 int32 uint32 int64 uint64")

// child describes an array that lies within m.
func (m *v73Matrix) child(ctx context.Context, node *hdf5.Object) (*matrix, error) {
	if m.depth > maxNesting {
		return nil, errNesting
	}
	c := &v73Matrix{matrix: new(matrix), node: node, spool: m.spool, depth: m.depth + 1}
	c.stored, c.name, c.shape, c.complex = c, node.Name, reversed(node.Shape), node.Holds == hdf5.Records
	var err error
	switch class := node.MATLAB.Class; {
	case node.Holds == hdf5.BrokenLink:
		return nil, errDamaged
	case node.MATLAB.IsEmpty:
		c.class, c.shape = mxDouble, []int{0, 0}
		if class == "char" {
			c.class = mxChar
		}
	case class == "struct" && node.IsGroup:
		c.class = mxStruct
	case class == "cell":
		c.class, err = mxCell, c.describeFirstCell(ctx)
	case class == "char" && node.Holds == hdf5.Numbers && len(c.shape) > 1:
		c.class = mxChar
	case node.IsGroup && node.MATLAB.SparseRows >= 0:
		c.class, err = mxSparse, c.describeSparse(ctx)
	case slices.Contains(numericClasses, class) && (node.Holds == hdf5.Numbers || c.complex):
		c.class = mxDouble
	default:
		c.class, c.object, c.shape = mxOpaque, class, nil
	}
	return c.matrix, err
}

func reversed(values []int) []int {
	values = slices.Clone(values)
	slices.Reverse(values)
	return values
}

func (m *v73Matrix) describeFirstCell(ctx context.Context) error {
	first, err := m.node.Targets(ctx, 1)
	if len(first) > 0 && first[0].MATLAB.Class == "char" {
		m.firstCell = mxChar
	}
	return err
}

func (m *v73Matrix) describeSparse(ctx context.Context) error {
	parts, err := m.sparseParts(ctx)
	if err != nil {
		return err
	}
	m.shape, m.complex = []int{m.node.MATLAB.SparseRows, parts[1].Len() - 1}, parts[2].Holds == hdf5.Records
	if m.count() < 0 {
		return errDamaged
	}
	return nil
}

// sparseParts returns the vectors that dense needs. A matrix of zeros lacks two of them, which are then empty.
func (m *v73Matrix) sparseParts(ctx context.Context) ([]*hdf5.Object, error) {
	members, err := m.node.Members(ctx)
	none := &hdf5.Object{Holds: hdf5.Numbers, Header: ndarray.Header{Shape: []int{0}}}
	parts := []*hdf5.Object{none, none, none}
	for _, member := range members {
		if i := slices.Index([]string{"ir", "jc", "data"}, member.Name); i >= 0 {
			parts[i] = member
		}
	}
	return parts, err
}

func (m *v73Matrix) numbers(ctx context.Context) (array.Array, error) {
	if m.class == mxSparse {
		return m.sparse(ctx)
	}
	a, err := m.node.Array(ctx, m.spool)
	a.Shape, a.Fortran = m.shape, true
	if stored := a.Boxes; stored != nil {
		a.Boxes = &array.Boxes{Grain: reversed(stored.Grain)}
		a.Boxes.Read = func(ctx context.Context, dst []byte, start, count []int) error {
			return stored.Read(ctx, dst, reversed(start), reversed(count))
		}
	}
	return a, err
}

func (m *v73Matrix) sparse(ctx context.Context) (a array.Array, err error) {
	parts, err := m.sparseParts(ctx)
	if err != nil {
		return a, err
	}
	vectors := make([]array.Array, len(parts))
	for i, part := range parts {
		if part.Holds != hdf5.Numbers {
			return a, errDamaged
		}
		if vectors[i], err = m.held(ctx, part); err != nil {
			return a, err
		}
	}
	return m.dense(ctx, vectors, m.spool)
}

// held returns a dataset that is about to be read into memory whole.
func (m *v73Matrix) held(ctx context.Context, node *hdf5.Object) (array.Array, error) {
	if node.Len() > maxHeld {
		return array.Array{}, array.ErrTooLarge
	}
	return node.Copy(ctx, m.spool)
}

func (m *v73Matrix) text(ctx context.Context) ([]string, error) {
	a, err := m.held(ctx, m.node)
	if err != nil {
		return nil, err
	}
	a.Shape = m.shape
	return charRows(ctx, a)
}

func (m *v73Matrix) cells(ctx context.Context) ([]*matrix, error) { return m.targets(ctx, m.node) }

// targets describes the arrays that a dataset of references points to.
func (m *v73Matrix) targets(ctx context.Context, references *hdf5.Object) ([]*matrix, error) {
	if references.Len() > maxEntries {
		return nil, errTooMany
	}
	nodes, err := references.Targets(ctx, references.Len())
	children := make([]*matrix, len(nodes))
	for i := 0; i < len(nodes) && err == nil; i++ {
		children[i], err = m.child(ctx, nodes[i])
	}
	return children, err
}

func (m *v73Matrix) fields(ctx context.Context) ([]field, error) {
	members, err := m.node.Members(ctx)
	fields := make([]field, len(members))
	for i := 0; i < len(members) && err == nil; i++ {
		member := members[i]
		fields[i] = field{member.Name, make([]*matrix, 1)}
		if member.Holds == hdf5.References && member.MATLAB.Class == "" { // in an array of structs
			fields[i].values, err = m.targets(ctx, member)
		} else {
			fields[i].values[0], err = m.child(ctx, member)
		}
	}
	return fields, err
}
