package value

import (
	"strings"
	"sync"
	"time"

	"github.com/goodsign/monday"
	"golang.org/x/text/unicode/norm"
)

// monthsNamed returns the month that word names in each language that has the
// word. Languages can disagree: listopad is October in Croatian and November in Polish.
func monthsNamed(word string) map[string]time.Month { return monthNames()[monthKey(word)] }

// monthKey ignores case and accents, which people often leave off.
func monthKey(name string) string {
	return strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFD.String(strings.ToLower(name)))
}

// moreMonths has the forms that the library lacks, mostly those that follow a day.
var moreMonths = map[string]string{
	"cs": "ledna února března dubna května června července srpna září října listopadu prosince",
	"sk": "januára februára marca apríla mája júna júla augusta septembra októbra novembra decembra",
	"hr": "siječnja veljače ožujka travnja svibnja lipnja srpnja kolovoza rujna listopada studenoga prosinca",
	"ar": "يناير فبراير مارس أبريل مايو يونيو يوليو أغسطس سبتمبر أكتوبر نوفمبر ديسمبر",
	"hi": "जनवरी फरवरी मार्च अप्रैल मई जून जुलाई अगस्त सितंबर अक्टूबर नवंबर दिसंबर",
}

var monthNames = sync.OnceValue(func() map[string]map[string]time.Month {
	names := map[string]map[string]time.Month{}
	add := func(name, lang string, month time.Month) {
		key := monthKey(name)
		if names[key] == nil {
			names[key] = map[string]time.Month{}
		}
		names[key][lang] = month
	}
	add("sept", "en", time.September)
	for _, locale := range monday.ListLocales() {
		lang, _, _ := strings.Cut(string(locale), "_")
		for month := time.January; month <= time.December; month++ {
			// After a day, some languages put the month in the genitive.
			for _, layout := range []string{"January", "Jan", "2 January", "2 Jan"} {
				written := monday.Format(time.Date(2001, month, 1, 0, 0, 0, 0, time.UTC), layout, locale)
				add(strings.Trim(strings.TrimPrefix(written, "1 "), ". "), lang, month)
			}
		}
	}
	for lang, list := range moreMonths {
		for i, name := range strings.Fields(list) {
			add(name, lang, time.Month(i+1))
		}
	}
	return names
})
