package embed

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"math"

	"pinza/internal/store"
)

// ErrPending means that some texts of a collection are not embedded yet.
var ErrPending = errors.New("some texts are not embedded yet")

// Await returns the vector of each text of a collection, once all are in the
// given model's space. A long text's is the mean of its windows.
func (x *Index) Await(ctx context.Context, collection, model string, dimensions int) (map[string]Vector, error) {
	vectors, err := x.load(ctx, collection, model, dimensions)
	if !errors.Is(err, ErrPending) {
		return vectors, err
	}
	// Vectors of another length mean that a server has put a different model behind the same name.
	err = x.DB.Write(func(tx *store.Tx) error {
		return tx.Exec(`UPDATE vectors SET model = '' WHERE model = ? AND dimensions != ?`, model, dimensions)
	})
	if err != nil {
		return nil, err
	}
	select {
	case <-x.Refresh():
		return x.load(ctx, collection, model, dimensions)
	case <-ctx.Done():
		return nil, ErrPending
	}
}

func (x *Index) load(ctx context.Context, collection, model string, dimensions int) (map[string]Vector, error) {
	vectors := map[string]Vector{}
	err := store.Each(ctx, x.DB, func(row store.Row) error {
		var key string
		var sameSpace bool
		var windows sql.RawBytes
		if err := row.Scan(&key, &sameSpace, &windows); err != nil {
			return err
		}
		if !sameSpace {
			return ErrPending
		}
		sum := make([]float32, dimensions)
		for i := range len(windows) / 4 {
			sum[i%dimensions] += math.Float32frombits(binary.LittleEndian.Uint32(windows[4*i:]))
		}
		vectors[key] = Unit(sum)
		return nil
	}, `SELECT key, model = ?2 AND dimensions = ?3, windows FROM vectors WHERE collection = ?1`, collection, model, dimensions)
	return vectors, err
}
