#let report = json("report.json")
#let (navy, grey, rule) = (rgb("#17405f"), rgb("#4a5562"), rgb("#dde2e7"))
#let margin = (x: 20mm, top: 22mm, bottom: 20mm)
#let day = report.date.slice(0, 10).split("-").map(int)
#let marks = (report.status, report.marking).filter(each => each != "").join(". ")
// Long unbroken strings, such as hashes, may break after every 32 characters.
#show regex("[!-~]{46,}"): word => word.text.clusters().chunks(32).map(part => box(part.join())).join()

#set document(title: report.title, date: datetime(year: day.at(0), month: day.at(1), day: day.at(2)))
#set text(
  font: ("DejaVu Sans", "Noto Naskh Arabic", "WenQuanYi Micro Hei"), size: 8.8pt, lang: "en", region: "gb",
  fill: rgb("#1c2530"), ligatures: false,
)
#set par(leading: 0.62em, spacing: 1.25em)
#set page(
  paper: "a4",
  margin: margin,
  header: text(7.5pt, fill: grey, grid(
    columns: (1fr, auto), gutter: 1em, report.reference, text(fill: rgb("#9a3b00"), weight: "bold", marks),
  )),
  footer: context text(7.5pt, fill: grey)[#report.date #h(1fr) Page #counter(page).display("1 of 1", both: true)],
)
#show heading: set text(fill: navy)
#show heading.where(level: 1): set text(11.5pt)
#show heading.where(level: 2): set text(9.5pt)
#show heading: set block(above: 1.6em, below: 0.8em)

#let caption(words) = text(7.6pt, fill: grey, words)
#let panel(tint, edge, body) = block(width: 100%, fill: tint, stroke: (left: 2.5pt + edge), inset: 8pt, body)

#let listing(part) = {
  let kinds = part.columns.clusters()
  let headed = part.header.len() > 0
  let spare = if part.grid or "w" not in kinds { 1fr } else { auto }
  // A short table stays on one page. Its length is that of its text, since one row can fill a page.
  let short = part.rows.flatten().map(cell => cell.len()).sum(default: 0) < 2000 and part.rows.len() <= 16
  let whole = short or (part.grid and part.rows.len() <= 40)
  let label = if part.grid { 21mm } else if headed { auto } else { 34mm }
  set text(if part.grid { 6.8pt } else { 7.8pt })
  show table.cell: cell => if (headed and cell.y == 0) or (not headed and cell.x == 0) { strong(cell) } else { cell }
  block(breakable: not whole or not headed, {
    block(sticky: part.caption != "" and whole, table(
      columns: kinds.map(kind => if kind == "w" { 1fr } else if kind == "r" { spare } else { label }),
      align: (x, y) => (if kinds.at(x) == "r" { right } else { left }) + (if headed and y == 0 { bottom } else { top }),
      inset: if part.grid { (x: 1.4pt, y: 2.4pt) } else { (x: 4pt, y: 3.4pt) },
      stroke: (x, y) => (bottom: if headed and y == 0 { 0.7pt } else { 0.4pt + rule }),
      fill: (x, y) => if part.shades.len() > 0 and y > 0 {
        let shade = part.shades.at(y - 1).at(x)
        (if shade > 0 { rgb("#0072b2") } else { rgb("#d55e00") }).lighten(100% - calc.abs(shade) * 35%)
      },
      ..if headed { (table.header(..part.header),) },
      ..part.rows.flatten(),
    ))
    if part.caption != "" { block(above: 0.8em, caption(part.caption)) }
  })
}

#let title = {
  grid(
    columns: (1fr, auto), align: horizon,
    { text(17pt, weight: "bold", fill: navy, report.title); if report.laboratory != "" { v(-0.6em); par(report.laboratory) } },
    if report.has_logo { image(bytes(report.logo), format: "png", alt: "Logo of the laboratory", width: 42mm, height: 14mm, fit: "contain") },
  )
  line(length: 100%, stroke: 1.2pt + navy)
}

#let typeset(parts) = for (number, part) in parts.enumerate() {
  if part.kind == "heading" {
    if part.new_page { pagebreak(weak: true) }
    heading(level: part.level, part.text)
  } else if part.kind == "table" {
    listing(part)
  } else if part.kind == "figure" {
    block(breakable: false, { image(bytes(part.svg), format: "svg", width: 100%, alt: part.caption); caption(part.caption) })
  } else if part.style == "lead" {
    panel(rgb("#eaf2f8"), navy, text(10.2pt, part.text))
  } else if part.style == "caution" {
    let items = ("\n" + part.text).split("\n• ").slice(1)
    panel(rgb("#fdf3e4"), rgb("#c26a00"), if part.text.starts-with("• ") { list(spacing: 0.9em, ..items) } else { part.text })
  } else {
    // A sentence that introduces a table stays on the table's page.
    let next = parts.at(number + 1, default: part)
    block(sticky: next.kind == "table", par(if part.style == "small" { caption(part.text) } else { part.text }))
  }
}

// No caution may slip on to a second page, so a crowded first page is set a little smaller.
#let on-one-page(body) = context {
  let (width, height) = (page.width - 2 * margin.x, page.height - margin.top - margin.bottom)
  let fits(factor) = measure(body, width: width / factor).height * factor < height
  let factor = (1, 0.96, 0.92, 0.88, 0.84, 0.8).find(fits)
  if factor in (1, none) { body } else { scale(factor * 100%, reflow: true, block(width: width / factor, body)) }
}

#let second = report.blocks.position(part => part.kind == "heading" and part.new_page)
#if second == none { title; typeset(report.blocks) } else {
  on-one-page({ title; typeset(report.blocks.slice(0, second)) })
  typeset(report.blocks.slice(second))
}

#if report.signature not in ("", none) { par(caption(report.signature)) }
