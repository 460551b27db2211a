"""One page of PDF for a result: `page.report_pdf(result, details.Details(...))`."""
