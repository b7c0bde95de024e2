from honestfit.cli import main

raise SystemExit(main())
