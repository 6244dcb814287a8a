package export

import (
	"bytes"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"trawl/internal/rowtest"
	"trawl/internal/table"
)

const groupBytes = 32 << 10

func parquetOf[T any](t *testing.T, schema table.Schema, values ...table.Values) (*parquet.File, []T) {
	t.Helper()
	var out bytes.Buffer
	check(t, writeParquet(&out, schema, seq(values...), groupBytes))
	file, err := parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len()))
	check(t, err)
	read, err := parquet.Read[T](file, file.Size())
	check(t, err)
	return file, read
}

func TestParquetHasTheDeclaredTypes(t *testing.T) {
	type row struct {
		Name       *string  `parquet:"name"`
		ID         *int64   `parquet:"id"`
		Sizes      []int64  `parquet:"sizes,list,optional"`
		Nothing    *string  `parquet:"nothing"`
		Absent     *string  `parquet:"absent"`
		NullFields []string `parquet:"null_fields,list,optional"`
	}
	sample := rowtest.Sample()
	file, got := parquetOf[row](t, sample.Schema, sample.Values...)
	if want := []row{{Name: new("茶 & <b>"), ID: new(int64(math.MaxInt64)), Sizes: []int64{38, 40}, NullFields: []string{"nothing"}}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	var types []string
	for _, f := range file.Schema().Fields() {
		types = append(types, f.Name()+" "+f.Type().String())
	}
	const timestamp = "TIMESTAMP(isAdjustedToUTC=true,unit=MILLIS)"
	if want := []string{
		"name STRING", "id INT(64,true)", "weight DOUBLE", "price DECIMAL(38,2)", "sold BOOLEAN", "added " + timestamp, "extra JSON", "sizes LIST",
		"nothing STRING", "absent STRING", "page_url STRING", "iteration INT(64,true)", "fetched_at " + timestamp, "null_fields LIST",
	}; !slices.Equal(types, want) {
		t.Errorf("got %q", types)
	}
}

func TestParquetDecimalsAreExact(t *testing.T) {
	type row struct {
		Narrow *[decimalBytes]byte `parquet:"narrow"`
		Wide   *string             `parquet:"wide"`
	}
	wide := strings.Repeat("9", decimalDigits)
	_, got := parquetOf[row](t, rowtest.Schema("t", "narrow decimal", "wide decimal"),
		table.Values{rowtest.Decimal("12"), rowtest.Decimal(wide)}, table.Values{rowtest.Decimal("-0.001"), rowtest.Decimal("0.50")})
	if new(big.Int).SetBytes(got[0].Narrow[:]).Int64() != 12000 || !bytes.Equal(got[1].Narrow[:], bytes.Repeat([]byte{0xff}, decimalBytes)) {
		t.Errorf("got %x and %x, want 12000 and -1 thousandths", *got[0].Narrow, *got[1].Narrow)
	}
	if *got[0].Wide != wide || *got[1].Wide != "0.50" {
		t.Errorf("got %s and %s", *got[0].Wide, *got[1].Wide)
	}
}

func TestParquetRowGroupsAreBounded(t *testing.T) {
	type row struct {
		Text *string `parquet:"text"`
	}
	page := table.Values{table.String(strings.Repeat("x", groupBytes/32))}
	file, got := parquetOf[row](t, rowtest.Schema("t", "text string"), slices.Repeat([]table.Values{page}, 40)...)
	if len(file.RowGroups()) != 2 || len(got) != 40 {
		t.Errorf("got %d rows in %d groups", len(got), len(file.RowGroups()))
	}
}
