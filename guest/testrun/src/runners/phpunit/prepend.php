<?php

declare(strict_types=1);

// PHPUnit requires this before its own classes can be loaded, and then asks for the extension by name.
spl_autoload_register(static function (string $class): void {
    if ($class === 'Probate\Extension') {
        foreach (['Report', 'Marks', 'Audit', 'Listener', 'Extension'] as $name) {
            require_once __DIR__ . "/$name.php";
        }
        Probate\Report::main();
    }
});
