package value

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"
)

var errNoFetchTime = errors.New("is a relative date, and the time of the fetch is not known")

var (
	past     = regexp.MustCompile(`\b(?:ago|il y a|vor|hace|fa|há|atrás|geleden|temu|sedan|siden)(?:$|[^\pL])|назад|前|전`)
	future   = regexp.MustCompile(`^(?:in|dans|en|tra|fra|em|over|za|через) |from now`)
	fraction = regexp.MustCompile(`half|quarter|demi|halb|media|mezz`)
	// amount is a count, in digits or as the word for one, and the word after it.
	amount = regexp.MustCompile(`(?:(\d+) ?|(?:^| )(?:an?|one|un[aeo]?|ein(?:e[mr]?)?|uma?|een)[ '])(\pL+)`)
)

// unit is a length of time, and its names in English, French, German,
// Spanish, Italian, Portuguese, Dutch, Polish, Russian, Japanese and Chinese.
type unit struct {
	months int
	length time.Duration
	names  string
}

const oneDay = 24 * time.Hour

var units = []unit{
	{0, time.Second, "s sec secs second seconds seconde secondes sekunde sekunden segundo segundos secondo secondi seconden sekund sekundy секунд секунды секунду 秒"},
	{0, time.Minute, "m min mins minute minutes minuten minuto minutos minuti minuut minut minuty минут минуты минуту 分 分钟"},
	{0, time.Hour, "h hr hrs hour hours heure heures stunde stunden std hora horas ora ore uur godzin godziny godz час часа часов 時間 小时"},
	{0, oneDay, "d day days jour jours tag tagen día días dia dias giorno giorni dag dagen dzień dni день дня дней 日 天"},
	{0, 7 * oneDay, "w wk wks week weeks semaine semaines woche wochen semana semanas settimana settimane weken tydzień tygodnie tygodni неделю недели недель 週間 周"},
	{1, 0, "mo mos month months mois monat monaten mes meses mese mesi mês maand maanden miesiąc miesiące miesięcy месяц месяца месяцев か月 ヶ月 个月"},
	{12, 0, "y yr yrs year years an ans jahr jahren año años anno anni ano anos jaar rok lata lat год года лет 年"},
}

// dayNames gives the days from today that each word means.
var dayNames = map[string]int{
	"today": 0, "aujourd'hui": 0, "heute": 0, "hoy": 0, "oggi": 0, "hoje": 0, "vandaag": 0, "dzisiaj": 0, "dziś": 0, "сегодня": 0, "今日": 0, "今天": 0,
	"yesterday": -1, "hier": -1, "gestern": -1, "ayer": -1, "ieri": -1, "ontem": -1, "gisteren": -1, "wczoraj": -1, "вчера": -1, "昨日": -1, "昨天": -1,
	"avant-hier": -2, "vorgestern": -2, "anteayer": -2, "anteontem": -2, "eergisteren": -2, "позавчера": -2,
	"tomorrow": 1, "demain": 1, "morgen": 1, "mañana": 1, "domani": 1, "amanhã": 1, "jutro": 1, "завтра": 1, "明日": 1, "明天": 1,
}

// maxCount keeps a count of any unit within the 292 years of a time.Duration.
const maxCount = 10000

// timeAgo reads "3 hours ago" and "in 2 days". ok says whether s has that form.
func timeAgo(s string, c Context) (t time.Time, ok bool, err error) {
	sign := -1
	switch {
	case s == "now", s == "just now", past.MatchString(s):
	case future.MatchString(s):
		sign = 1
	default:
		return t, false, nil
	}
	t, ok = c.FetchedAt, strings.HasSuffix(s, "now") && !strings.Contains(s, "from")
	for _, m := range amount.FindAllStringSubmatch(s, -1) {
		name := strings.TrimSuffix(m[2], "前")
		i := slices.IndexFunc(units, func(u unit) bool { return slices.Contains(strings.Fields(u.names), name) })
		count := 1
		if m[1] != "" {
			count = atoi(m[1])
		}
		if i < 0 || count > maxCount {
			return t, false, nil
		}
		t, ok = addMonths(t, sign*count*units[i].months).Add(time.Duration(sign*count)*units[i].length), true
	}
	// A number with no unit belongs to a date, a clock or a fraction.
	if !ok || strings.ContainsAny(amount.ReplaceAllString(s, ""), "0123456789") || fraction.MatchString(s) {
		return t, false, nil
	}
	if c.FetchedAt.IsZero() {
		return t, true, errNoFetchTime
	}
	return t, true, nil
}

// addMonths stops at a month's last day, where AddDate would run into the next.
func addMonths(t time.Time, months int) time.Time {
	moved := t.AddDate(0, months, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

// namedDay reads "today", "yesterday" and the like, as they are in zone.
func namedDay(s string, zone *time.Location, c Context) (time.Time, error) {
	if strings.Contains(s, "before") || strings.Contains(s, "after") {
		return time.Time{}, errNotDate
	}
	for word := range strings.FieldsSeq(s) {
		days, ok := dayNames[strings.Trim(word, ",.")]
		if !ok {
			continue
		}
		if c.FetchedAt.IsZero() {
			return time.Time{}, errNoFetchTime
		}
		year, month, day := c.FetchedAt.In(zone).Date()
		return time.Date(year, month, day+days, 0, 0, 0, 0, time.UTC), nil
	}
	return time.Time{}, errNotDate
}
